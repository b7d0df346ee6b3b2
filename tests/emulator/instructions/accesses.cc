// Loads, stores and atomics.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "tests/emulator/instructions/instructions.h"
#include "tests/emulator/instructions/lanewise.h"
#include "tests/emulator/machine/places.h"

namespace leeward::emulator {
namespace {

template <class T>
T Read(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class T, int kCount>
void Load(const Instruction& instruction, Warp& warp) {
  Places places;
  Locate(instruction, warp, kCount * sizeof(T), places);
  for (int part = 0; part < kCount; ++part) {
    SlotOf<T>* __restrict const results = warp.Lanes<T>(instruction.operands[part]);
    if (places.pattern == Places::Pattern::kPointers) {
      for (int lane = 0; lane < kLanes; ++lane) {
        results[lane] = ToSlot(Read<T>(places.pointers[lane] + part * sizeof(T)));
      }
      continue;
    }
    const std::byte* __restrict const base = places.base + part * sizeof(T);
    if (places.pattern == Places::Pattern::kSame) {
      std::fill_n(results, kLanes, ToSlot(Read<T>(base)));
    } else if (places.pattern == Places::Pattern::kRun) {
      for (int lane = 0; lane < kLanes; ++lane)
        results[lane] = ToSlot(Read<T>(base + lane * sizeof(T) * kCount));
    } else {
#pragma GCC unroll 32
      for (int lane = 0; lane < kLanes; ++lane)
        results[lane] = ToSlot(Read<T>(base + places.offsets.lanes[lane]));
    }
  }
}

template <class T, int kCount>
void Store(const Instruction& instruction, Warp& warp) {
  Places places;
  Locate(instruction, warp, kCount * sizeof(T), places);
  for (int part = 0; part < kCount; ++part) {
    const SlotOf<T>* __restrict const values = warp.Lanes<T>(instruction.operands[1 + part]);
    if (places.pattern == Places::Pattern::kRun) {
      T* __restrict const run = reinterpret_cast<T*>(places.base);
      for (int lane = 0; lane < kLanes; ++lane)
        run[lane * kCount + part] = FromSlot<T>(values[lane]);
    } else {
      ForEachLane(warp.active, [&](int lane) {
        reinterpret_cast<T*>(places.Of(lane, kCount * sizeof(T)))[part] = FromSlot<T>(values[lane]);
      });
    }
  }
}

// The immediate is its offset.
template <class T>
void LoadParameter(const Instruction& instruction, Warp& warp) {
  const T value = Read<T>(warp.block->parameters.data + instruction.immediate);
  std::fill_n(warp.Lanes<T>(instruction.operands[0]), kLanes, ToSlot(value));
}

// `Lambda` makes the new value of the old one and the instruction's two.
template <class T, class Lambda>
Handler Atomic(Lambda) {
  return [](const Instruction& instruction, Warp& warp) {
    Places places;
    Locate(instruction, warp, sizeof(T), places);
    ForEachLane(warp.active, [&](int lane) {
      const T a = FromSlot<T>(warp.Lanes<T>(instruction.operands[2])[lane]);
      const T b = FromSlot<T>(warp.Lanes<T>(instruction.operands[3])[lane]);
      T& target = *reinterpret_cast<T*>(places.Of(lane, sizeof(T)));
      T old = target;
      // No other host thread runs this block.
      if ((instruction.mode & kInShared) != 0) {
        target = Lambda()(old, a, b);
      } else {
        while (!std::atomic_ref(target).compare_exchange_weak(old, Lambda()(old, a, b))) {
        }
      }
      warp.Lanes<T>(instruction.operands[0])[lane] = ToSlot(old);
    });
  };
}

template <class T>
Handler AtomicHandler(const Decoder& decoder) {
  if (decoder.Has("add")) return Atomic<T>([](T old, T a, T) -> T { return old + a; });
  if constexpr (std::is_integral_v<T>) {
    if (decoder.Has("min")) return Atomic<T>([](T old, T a, T) { return std::min(old, a); });
    if (decoder.Has("max")) return Atomic<T>([](T old, T a, T) { return std::max(old, a); });
  }
  if constexpr (std::is_unsigned_v<T>) {
    if (decoder.Has("and")) return Atomic<T>([](T old, T a, T) -> T { return old & a; });
    if (decoder.Has("or")) return Atomic<T>([](T old, T a, T) -> T { return old | a; });
    if (decoder.Has("xor")) return Atomic<T>([](T old, T a, T) -> T { return old ^ a; });
    if (decoder.Has("exch")) return Atomic<T>([](T, T a, T) { return a; });
    if (decoder.Has("cas")) return Atomic<T>([](T old, T a, T b) { return old == a ? b : old; });
    if (decoder.Has("inc"))
      return Atomic<T>([](T old, T a, T) -> T { return old >= a ? 0 : old + 1; });
    if (decoder.Has("dec")) {
      return Atomic<T>([](T old, T a, T) -> T { return old == 0 || old > a ? a : old - 1; });
    }
  }
  return nullptr;
}

// Emits an access whose address is that argument.
void EmitAccess(Decoder& decoder, Handler handler, int address_at, uint32_t mode,
                const std::vector<Operand>& outputs, std::vector<Operand> inputs) {
  // CUB passes flags between blocks with accesses that go around the first cache.
  for (const char* strong : {"volatile", "relaxed", "acquire", "release", "cg", "cv", "wt"}) {
    if (decoder.Has(strong)) mode |= kStrong;
  }
  if (decoder.Has("shared") || decoder.Has("shared::cta")) mode |= kInShared;
  if (decoder.Has("release") || decoder.Has("acq_rel")) EmitFence(decoder);
  const Argument& address = decoder.argument(address_at);
  inputs.insert(inputs.begin(), decoder.Input(address.names.front(), TypeOf<uint64_t>()));
  decoder.Emit(handler, outputs, inputs, address.offset, mode);
}

bool DecodeParameterLoad(Decoder& decoder) {
  const std::optional<uint64_t> address =
      decoder.AddressOfSymbol(decoder.argument(1).names.front());
  if (!address || SpaceOf(*address) != Space::kParameters) return false;
  const Type type = decoder.type();
  int64_t offset = *address - StartOf(Space::kParameters) + decoder.argument(1).offset;
  for (const std::string_view name : decoder.argument(0).names) {
    decoder.Emit(ForInteger(type, []<class T>(T) -> Handler { return LoadParameter<T>; }),
                 {decoder.Output(name, type)}, {}, offset);
    offset += type.bits / 8;
  }
  return true;
}

void DecodeLoad(Decoder& decoder) {
  if (DecodeParameterLoad(decoder)) return;
  std::vector<Operand> results;
  for (const std::string_view name : decoder.argument(0).names) {
    results.push_back(decoder.Output(name, decoder.type()));
  }
  const Handler handler = ForInteger(decoder.type(), [&]<class T>(T) -> Handler {
    return results.size() == 1 ? Load<T, 1> : results.size() == 2 ? Load<T, 2> : Load<T, 4>;
  });
  EmitAccess(decoder, handler, 1, kReads, results, {});
}

void DecodeStore(Decoder& decoder) {
  std::vector<Operand> values;
  for (const std::string_view name : decoder.argument(1).names) {
    values.push_back(decoder.Input(name, decoder.type()));
  }
  const Handler handler = ForUnsigned(decoder.type(), [&]<class T>(T) -> Handler {
    return values.size() == 1 ? Store<T, 1> : values.size() == 2 ? Store<T, 2> : Store<T, 4>;
  });
  EmitAccess(decoder, handler, 0, kWrites, {}, values);
}

void DecodeAtomic(Decoder& decoder) {
  const Type type = decoder.type();
  if (type.is_float() && type.bits == 16) decoder.Unsupported();
  const int address_at = decoder.opcode() == "atom" ? 1 : 0;
  const Operand result =
      address_at == 1 ? decoder.Output(0, type) : decoder.NewRegister(type.wide());
  const Operand a = decoder.Input(address_at + 1, type);
  const Operand b = decoder.Has("cas") ? decoder.Input(address_at + 2, type) : a;
  const auto handler_of = [&]<class T>(T) { return AtomicHandler<T>(decoder); };
  EmitAccess(decoder, type.is_float() ? ForFloat(type, handler_of) : ForWord(type, handler_of),
             address_at, kReads | kWrites | kStrong, {result}, {a, b});
}

}  // namespace

bool DecodeAccess(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  if (opcode == "ld" || opcode == "ldu") {
    DecodeLoad(decoder);
  } else if (opcode == "st") {
    DecodeStore(decoder);
  } else if (opcode == "atom" || opcode == "red") {
    DecodeAtomic(decoder);
  } else {
    return false;
  }
  return true;
}

}  // namespace leeward::emulator
