// What every function of the runtime does around its own work.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

namespace leeward::emulator {

// Thrown to make the call in hand return an error. A reason is printed.
struct Refusal {
  cudaError_t error;
  std::string reason;
};

inline void Require(bool condition, cudaError_t error = cudaErrorInvalidValue,
                    const char* reason = "") {
  if (!condition) throw Refusal{error, reason};
}

// Makes every later call of the process fail.
void Poison(cudaError_t error);
// That, or the error of a machine that lacks a driver or a card.
cudaError_t LastingError();
// Keeps the error for cudaGetLastError.
cudaError_t Refuse(const char* function, const Refusal& refusal);

template <class Body>
cudaError_t Call(const char* function, const Body& body) {
  try {
    Require(LastingError() == cudaSuccess, LastingError());
    body();
  } catch (const Refusal& refusal) {
    return Refuse(function, refusal);
  }
  return cudaSuccess;
}

}  // namespace leeward::emulator
