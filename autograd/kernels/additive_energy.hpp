#pragma once

namespace heed::detail {

// Additive attention's energies for one query [n] and `count` keys [count, n], on one thread.

// hidden[j] = tanh(query + keys[j]), energies[j] = v · hidden[j]
void additive_energies(const float* query, const float* keys, const float* v, float* hidden,
                       float* energies, int count, int n);

// Adds to dquery [n], dkeys [count, n] and dv [n].
void additive_energies_backward(const float* hidden, const float* v, const float* denergies,
                                float* dquery, float* dkeys, float* dv, int count, int n);

}  // namespace heed::detail
