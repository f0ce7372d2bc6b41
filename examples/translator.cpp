// A translator with a decoder of your own. Two functions are enough for heed to train it and to
// search it.

#include <heed.hpp>

using namespace heed;

// It attends after its recurrent step, and feeds the result to the next (Luong et al., 2015).
struct Luong : Seq2Seq {
  Embedding embed;
  GRU encoder;
  GRUCell decoder;
  GeneralAttention attention;
  Linear combine, output;

  Luong(int vocab, int size)
      : embed(child("embed", Embedding(vocab, size))),
        encoder(child("encoder", GRU(size, size / 2, {.bidirectional = true}))),
        decoder(child("decoder", GRUCell(2 * size, size))),
        attention(child("attention", GeneralAttention(size, size))),
        combine(child("combine", Linear(2 * size, size))),
        output(child("output", Linear(size, vocab))) {}

  // source [B, S]. Each of `tensors` has a row for every hypothesis, and a search moves them.
  DecoderState start(const Ids& source) const override {
    const Mask real = source != pad_token;
    const RecurrentOutput encoded = encoder(embed(source), real);
    return {.memories = {attention.prepare(encoded.outputs, real)},
            .tensors = {encoded.last(), zeros(encoded.last().shape())}};
  }

  // previous [R] -> logits [R, vocab]
  Tensor step(const Ids& previous, DecoderState& state) const override {
    Tensor &hidden = state.tensors[0], &found = state.tensors[1];
    hidden = decoder(concat({embed(previous), found}, 1), {hidden}).hidden;
    found = tanh(combine(concat({attention(hidden, state.memories[0]).context, hidden}, 1)));
    return output(found);
  }
};

int main() {
  const ToyTranslation toy = toy_translation({.train = 5000});
  const Tokenizer tokenizer = Tokenizer::train(both_sides_of(toy.train), {.kind = TokenKind::word});
  const Luong model(tokenizer.size(), 48);

  Adam adam(model.parameters(), {.rate = 0.01F});
  const TrainingTask task = seq2seq_task(model, encode_pairs(tokenizer, toy.train),
                                         encode_pairs(tokenizer, toy.valid), {.batch_tokens = 200});
  train(model, adam, task,
        {.epochs = 8, .clip = 1, .schedule = {.decay = Decay::linear}, .progress = true});

  const std::vector<std::string> outputs =
      texts_of(translate(model, tokenizer, sources_of(toy.test), {.beam = 4}));
  const double bleu = corpus_bleu(outputs, {targets_of(toy.test)}).score;
  fmt::print("{}\n{}\nBLEU: {:.1f}\n", toy.test[0].source, outputs[0], bleu);
  return bleu > 90 ? 0 : 1;
}
