#include "datasets/readers/questions.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "datasets/readers/records.hpp"
#include "datasets/text/byte_stream.hpp"
#include "datasets/text/foreign_formats.hpp"
#include "datasets/text/line_splitter.hpp"
#include "datasets/text/unicode.hpp"

namespace heed {
namespace {

PassageQuestion squad_question(const std::u32string& context, const nlohmann::json& entry) {
  PassageQuestion question{normalize_text(detail::to_utf8(context)),
                           normalize_text(entry.at("question").get<std::string>())};
  if (entry.value("is_impossible", false)) {
    detail::fail(
        "this is SQuAD 2.0, in which questions such as \"{}\" have no answer; heed's models always "
        "give one, so use SQuAD 1.1 or remove the questions marked is_impossible",
        question.question);
  }
  const nlohmann::json& answers = entry.at("answers");
  if (answers.empty()) detail::fail("\"{}\" has no answer", question.question);
  for (const nlohmann::json& answer : answers) {
    question.answers.push_back(normalize_text(answer.at("text").get<std::string>()));
  }
  // answer_start counts the code points of the raw context.
  const std::u32string text = detail::code_points(answers.at(0).at("text").get<std::string>());
  const nlohmann::json& offset = answers.at(0).at("answer_start");
  const double given = offset.get<double>();
  const std::size_t start = given >= 0 && given < 1e9 ? offset.get<std::size_t>() : text.npos;
  if (question.answers[0].empty() || start > context.size() ||
      context.compare(start, text.size(), text) != 0) {
    detail::fail("the answer to \"{}\" is not at its answer_start", question.question);
  }
  const std::string through =
      normalize_text(detail::to_utf8(context.substr(0, start + text.size())));
  question.answer_begin = static_cast<int>(through.size() - question.answers[0].size());
  return question;
}

}  // namespace

std::vector<Story> read_babi(const std::filesystem::path& path, const TextOptions& options) {
  std::vector<Story> stories;
  std::vector<std::string> sentences;
  std::map<std::string, int> sentence_of_line;
  int previous = 0;
  const detail::DataFile file = detail::read_data_file(path, options);
  detail::for_each_record(file, [&](const std::string& line) {
    std::vector<std::string> fields = detail::tab_fields(line);
    const auto [number, text] = detail::first_word_and_rest(fields[0]);
    if (number == "1") {
      sentences.clear();
      sentence_of_line.clear();
      previous = 0;
    }
    if (number != std::to_string(++previous) || text.empty()) {
      detail::fail("expected the line number 1{}, a space and a sentence",
                   previous > 1 ? fmt::format(" or {}", previous) : "");
    }
    while (fields.back().empty()) fields.pop_back();
    if (fields.size() > 3) detail::fail("expected a question, its answer and its support, no more");
    fields.resize(3);
    if (fields[1].empty()) {
      if (text.find('?') != std::string::npos || !fields[2].empty()) {
        detail::fail("a question needs a tab and its answer");
      }
      sentence_of_line[number] = static_cast<int>(sentences.size());
      sentences.push_back(text);
      return;
    }
    Story& story = stories.emplace_back(Story{sentences, text, fields[1]});
    std::istringstream supports(fields[2]);
    for (std::string support; supports >> support;) {
      if (!sentence_of_line.contains(support)) {
        detail::fail("line {} is not a sentence of this story", support);
      }
      story.support.push_back(sentence_of_line[support]);
    }
  });
  return detail::at_least_one(std::move(stories), file.name);
}

std::vector<PassageQuestion> read_squad(const std::filesystem::path& path) {
  const std::string bytes = detail::read_bytes(path, detail::max_json_bytes);
  detail::refuse_binary_format(path.string(), bytes);
  detail::refuse_markup_format(path.string(), bytes);
  std::vector<PassageQuestion> questions;
  try {
    const auto file = nlohmann::json::parse(bytes);
    for (const nlohmann::json& article : file.at("data")) {
      for (const nlohmann::json& paragraph : article.at("paragraphs")) {
        const std::u32string context =
            detail::code_points(paragraph.at("context").get<std::string>());
        for (const nlohmann::json& entry : paragraph.at("qas")) {
          questions.push_back(squad_question(context, entry));
        }
      }
    }
  } catch (const nlohmann::json::exception& error) {
    detail::fail("{} is not SQuAD's JSON in UTF-8: {}", path.string(), error.what());
  } catch (const Error& error) {
    detail::fail("{}: {}", path.string(), error.what());
  }
  return detail::at_least_one(std::move(questions), path.string());
}

PassageQuestion as_span(const Story& story) {
  PassageQuestion question{"", story.question, {story.answer}, -1};
  for (int i = 0; i < std::ssize(story.sentences); ++i) {
    if (i > 0) question.passage += ' ';
    const std::string sentence = normalize_text(story.sentences[i]);
    std::string spaced = ' ' + sentence + ' ';
    std::ranges::replace(spaced, '.', ' ');
    const std::size_t at = spaced.find(' ' + story.answer + ' ');
    if (at != std::string::npos && std::ranges::count(story.support, i) > 0) {
      question.answer_begin = static_cast<int>(question.passage.size() + at);
    }
    question.passage += sentence;
  }
  if (question.answer_begin < 0) {
    detail::fail("the answer \"{}\" to \"{}\" is not a word of a supporting sentence", story.answer,
                 story.question);
  }
  return question;
}

PassageQuestion as_cloze(const Story& story) {
  PassageQuestion cloze = as_span(story);
  const std::string opening = "Where is ";
  std::string& text = cloze.question;
  if (text.starts_with(opening) && text.ends_with('?')) {
    text = text.substr(opening.size(), text.size() - opening.size() - 1) + " is in the";
  }
  text += " _";
  return cloze;
}

}  // namespace heed
