#include "cli/chat_partner.hpp"

#include <fmt/ranges.h>

#include <optional>

#include "cli/line_report.hpp"
#include "cli/terminal.hpp"
#include "models/causal/generation_attention.hpp"
#include "models/translation/attention_maps.hpp"
#include "models/translation/conversation.hpp"

namespace heed::cli {
namespace {

class TranslatorPartner : public ChatPartner {
 public:
  TranslatorPartner(DecodingFlags& flags, bool is_typed)
      : flags_(flags),
        is_typed_(is_typed),
        translator_(flags.load()),
        conversation_(translator_, interruptible(flags.options)) {}

  void check(const std::string& line, int number) override {
    const std::string text = normalize_text(line);
    const bool is_turn = translator_.config().context > 0;
    flags_.check_length(translator_, is_turn ? dialogue_prompt({text}, 1) : text, number);
  }

  std::vector<std::string> reply(const std::string& line, int number, const Write& write) override {
    const std::string text = normalize_text(line);
    try {
      std::optional<CtrlC> ctrl_c;
      if (is_typed_) ctrl_c.emplace();
      last_ = conversation_.say(text);
    } catch (const Abandoned&) {
      return {};
    }
    write(last_.text);
    if (flags_.attention) flags_.attention->add(translator_, number, text, last_);
    if (last_.cut) return {LineReport::cut_message(number)};
    return {};
  }

  void start_afresh() override { last_ = conversation_.say(""); }

  AttentionMap attention() const override {
    Translation reply = last_;
    detail::add_attention_maps(translator_.model(), translator_.tokenizer(), reply,
                               /*every_head=*/false);
    return reply.alignment;
  }

 private:
  struct Abandoned {};

  static TranslateOptions interruptible(TranslateOptions options) {
    options.before_step = [] {
      if (CtrlC::pressed()) throw Abandoned();
    };
    return options;
  }

  DecodingFlags& flags_;
  bool is_typed_;
  Translator translator_;
  Conversation conversation_;
  Translation last_;
};

Chat chat_with(const Generator& generator, const std::string& folder, const ChatOptions& options) {
  if (options.chat_template.empty()) {
    try {
      const Chat trial(generator);
    } catch (const Error& error) {
      detail::fail("{}: {}; use `heed generate`, or name a template with --template {}", folder,
                   error.what(), fmt::format("{}", fmt::join(ChatTemplate::names(), "|")));
    }
  }
  return Chat(generator, options);
}

class GeneratorPartner : public ChatPartner {
 public:
  GeneratorPartner(DecodingFlags& flags, const ChatOptions& options)
      : flags_(flags),
        generator_(flags.load_generator(detail::chat_fallback)),
        chat_(chat_with(generator_, flags.folder(), options)) {}

  void check(const std::string& line, int number) override {
    try {
      next_options_ = flags_.options_after(chat_.prompt_for(line, flags_.generation));
    } catch (const Error& error) {
      detail::fail("line {}: {}", number, error.what());
    }
  }

  std::vector<std::string> reply(const std::string& line, int number, const Write& write) override {
    next_options_.on_text = write;
    next_options_.interrupted = CtrlC::pressed;
    {
      const CtrlC ctrl_c;
      last_ = chat_.say(line, next_options_);
    }
    if (flags_.attention) flags_.attention->add(generator_, number, line, last_);

    std::vector<std::string> notes;
    if (last_.dropped_turns > 0) {
      notes.push_back(fmt::format(
          "the conversation outgrew the context of {} tokens, so its {} oldest turns were dropped",
          generator_.model().context(), last_.dropped_turns));
    }
    if (last_.ending == Generation::Ending::max_length) {
      notes.push_back(LineReport::cut_message(number));
    } else if (last_.ending == Generation::Ending::context) {
      notes.push_back(fmt::format("line {}: the reply stopped at the model's context of {} tokens",
                                  number, generator_.model().context()));
    } else if (last_.ending == Generation::Ending::interrupted) {
      notes.push_back(fmt::format("line {}: Ctrl-C stopped the reply", number));
    }
    return notes;
  }

  void start_afresh() override {
    chat_.clear();
    last_ = {};
  }

  AttentionMap attention() const override {
    constexpr double most = 50'000;  // about a thousand lines of a terminal
    const double size = detail::attention_map_size(static_cast<double>(last_.prompt_tokens.size()),
                                                   static_cast<double>(last_.tokens.size()));
    if (size > most) {
      detail::fail(
          "the attention of {} tokens after a prompt of {} is too large to draw: it has "
          "{:.0f} weights, and the limit is {:.0f}",
          last_.tokens.size(), last_.prompt_tokens.size(), size, most);
    }
    const AttentionExample example =
        detail::generation_attention(generator_, last_, /*every_head=*/false);
    return example.layers.empty() ? AttentionMap() : example.layers[0].heads[0];
  }

 private:
  DecodingFlags& flags_;
  Generator generator_;
  Chat chat_;
  GeneratorOptions next_options_;  // for the line that check() last passed
  ChatReply last_;
};

}  // namespace

std::unique_ptr<ChatPartner> translator_partner(DecodingFlags& flags, bool is_typed) {
  return std::make_unique<TranslatorPartner>(flags, is_typed);
}

std::unique_ptr<ChatPartner> generator_partner(DecodingFlags& flags, const ChatOptions& options) {
  return std::make_unique<GeneratorPartner>(flags, options);
}

}  // namespace heed::cli
