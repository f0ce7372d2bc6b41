// Reads dialogues from plain text or from JSON.

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "autograd/error.hpp"
#include "datasets/dialogue.hpp"
#include "datasets/option_name.hpp"
#include "datasets/readers/column_names.hpp"
#include "datasets/readers/json_records.hpp"
#include "datasets/readers/table.hpp"

namespace heed {
namespace {

struct DialogueFile {
  std::vector<Dialogue> dialogues;
  int other_messages = 0;  // empty, or from the system or a tool
};

const detail::JsonRecord* first_json_key(const detail::JsonRecord& object,
                                         std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (object.contains(key)) return &object.at(key);
  }
  return nullptr;
}

// A string, or a list of parts such as {"type": "text", "text": "Hi!"}. A call of a tool has null.
std::string text_of_message(const detail::JsonRecord& content) {
  if (content.is_string()) return normalize_text(content.get<std::string>());
  if (content.is_null()) return "";
  if (!content.is_array()) detail::fail("a message's content is not text");
  std::string text;
  for (const detail::JsonRecord& part : content) {
    const detail::JsonRecord& piece = part.contains("text") ? part.at("text") : part;
    if (!piece.is_string()) detail::fail("a part of a message's content is not text");
    text.append(" ").append(piece.get<std::string>());
  }
  return normalize_text(text);
}

// Speakers take turns, so messages in a row from one of them are joined.
void add_conversation(DialogueFile& file, const detail::JsonRecord& record, bool user_starts) {
  const detail::JsonRecord* messages =
      record.is_array() ? &record
                        : first_json_key(record, {"messages", "conversations", "conversation",
                                                  "dialogue", "dialog", "turns"});
  if (messages == nullptr || !messages->is_array()) {
    detail::fail(R"(expected a conversation, as in {{"messages": [{{"role": "user", "content": )"
                 R"("Hi!"}}, ...]}})");
  }
  Dialogue& turns = file.dialogues.emplace_back();
  std::string speaker;
  for (const detail::JsonRecord& message : *messages) {
    if (message.is_string()) {
      if (std::string text = text_of_message(message); !text.empty()) {
        turns.push_back(std::move(text));
      }
      speaker.clear();
      continue;
    }
    const detail::JsonRecord* role = first_json_key(message, {"role", "from", "speaker"});
    const detail::JsonRecord* content = first_json_key(message, {"content", "value", "text"});
    if (role == nullptr || !role->is_string() ||
        (content == nullptr && !message.contains("tool_calls"))) {
      detail::fail("a message needs a \"role\" and a \"content\"");
    }
    const std::string name = detail::column_key(role->get<std::string>());
    const auto is_among = [&](std::initializer_list<const char*> names) {
      return std::ranges::count(names, name) > 0;
    };
    if (is_among({"system", "developer", "tool", "function", "function_call", "observation"}) ||
        (user_starts && turns.empty() && is_among({"assistant", "gpt", "model", "bot"}))) {
      ++file.other_messages;
      continue;
    }
    std::string text = content != nullptr ? text_of_message(*content) : "";
    if (text.empty()) {
      ++file.other_messages;
    } else if (!turns.empty() && name == speaker) {
      turns.back().append(" ").append(text);
    } else {
      turns.push_back(std::move(text));
      speaker = name;
    }
  }
}

// With `user_starts`, a greeting from the assistant before the user's first message is left out.
DialogueFile read_dialogue_file(const std::filesystem::path& path, const TextOptions& options,
                                bool user_starts) {
  const detail::DataFile file = detail::read_data_file(path, options);
  const bool json = file.format == detail::DataFormat::json;
  DialogueFile result;
  if (json) {
    detail::for_each_json_record(file, [&](const detail::JsonRecord& record, detail::RecordPlace) {
      add_conversation(result, record, user_starts);
    });
  } else if ((file.format == detail::DataFormat::csv || file.format == detail::DataFormat::tsv) &&
             detail::looks_like_table(file)) {
    detail::fail(
        "{} is a table, and dialogues are plain text or JSON; read it without {} to learn one "
        "column from another, or give {} if each line is a turn",
        file.name, detail::option("read_dialogues()"), detail::option(".format = Format::lines"));
  } else {
    result.dialogues.emplace_back();
    for (const std::string& line : file.lines) {
      if (std::string turn = normalize_text(line); !turn.empty()) {
        result.dialogues.back().push_back(std::move(turn));
      } else {
        result.dialogues.emplace_back();
      }
    }
  }
  std::erase(result.dialogues, Dialogue{});
  if (std::ranges::none_of(result.dialogues, [](const Dialogue& d) { return d.size() > 1; })) {
    detail::fail("{} holds no dialogue of two turns{}", file.name,
                 json ? "" : ": write one turn a line, with a blank line only between dialogues");
  }
  return result;
}

}  // namespace

std::vector<Dialogue> read_dialogues(const std::filesystem::path& path,
                                     const TextOptions& options) {
  return read_dialogue_file(path, options, false).dialogues;
}

Corpus detail::read_dialogue_corpus(const std::vector<std::filesystem::path>& files,
                                    const CorpusOptions& reading, const DialogueOptions& options) {
  if (!reading.columns.empty() || reading.header || reading.delimiter) {
    fail("{}, {} and {} are for tables, not for dialogues", option(".columns"), option(".header"),
         option(".delimiter"));
  }
  refuse_repeated_standard_input(files);
  const bool user_starts = options.replies == Replies::alternate;
  std::vector<Dialogue> dialogues;
  std::vector<std::string> notes;
  for (const std::filesystem::path& path : files) {
    const DialogueFile file =
        read_dialogue_file(path, {reading.encoding, reading.format}, user_starts);
    dialogues.insert(dialogues.end(), file.dialogues.begin(), file.dialogues.end());
    if (file.other_messages == 0) continue;
    notes.push_back(fmt::format(
        "{}: left out {} messages that are empty or from the system or a tool{}", path.string(),
        file.other_messages, user_starts ? ", or from the assistant before the user spoke" : ""));
  }
  Corpus corpus = dialogue_corpus(dialogues, options);
  corpus.notes = std::move(notes);
  return corpus;
}

}  // namespace heed
