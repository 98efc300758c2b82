// The loop that runs steps.

#include "Machine.h"

using namespace witness;
using namespace witness::eval;

/// Runs the top frame until it returns or throws.
template <bool Carries>
Machine::Outcome Machine::execute(Place result) {
  const size_t depth = frames.size();
  const Step *step = frames.back().routine->entry->code;
  // Copies that the compiler can keep in registers. They change only in steps
  // that `break`.
  std::byte *bytes = nullptr, *constants = nullptr;

  auto in = [&](Register at) {
    return Place{at < 0 ? constants + ~at : bytes + at};
  };
  auto out = [&] { return Place{bytes + step->out}; };
  auto x = [&] { return in(step->x).read(); };
  auto y = [&] { return in(step->y).read(); };
  auto byte = [&](Register at) { return in(at).template read<uint8_t>(); };
  auto moved = [&](Register at) {
    return Carries || step->hasShadow ? (*this)[at] : in(at);
  };
  // With a size that it knows, the compiler needs no call.
  auto copy = [&](Place to, Place from, uint32_t size) {
    if (size == sizeof(float))
      to.copyFrom(from, sizeof(float));
    else if (size == wordSize)
      to.copyFrom(from, wordSize);
    else if (size == 2 * wordSize)
      to.copyFrom(from, size_t(2) * wordSize);
    else
      to.copyFrom(from, size);
  };
  auto copyWord = [&](Place to, Place from) {
    Carries ? to.copyFrom(from, wordSize) : to.write(from.read());
  };
  auto withShadow = [&](Register at) { return Carries ? (*this)[at] : in(at); };

  auto checked = [&](auto operation) {
    int64_t value = 0;
    (out() + sizeof(value))
        .write(bool(operation(int64_t(x()), int64_t(y()), value)));
    out().write(value);
  };
  auto compared = [&](bool outcome) {
    if (step->isUsersCode) {
      current = step;
      observe(outcome, double(int64_t(x())), double(int64_t(y())), false);
    }
    out().write(outcome);
  };

  struct Real {
    double value, slope = 0;
  };
  auto real = [&](Register at) -> Real {
    bool isDouble = step->size == sizeof(double);
    double value = isDouble ? in(at).template read<double>()
                            : in(at).template read<float>();
    if (!Carries && (isDouble || !frame.shadow))
      return {value};
    if (Place shadow{(*this)[at].shadow};
        shadow && isShadowOf(shadow.read<double>(), value, step->size))
      return {shadow.read<double>(),
              Carries ? (shadow + wordSize).read<double>() : 0};
    return {value, Carries ? slopeOfConstant(value, step->size) : 0};
  };
  struct Linearized {
    double value, byA, byB;
  };
  // A `float` sum, product or quotient is that of `double`s, rounded.
  auto computed = [&](auto rule) {
    Real a = real(step->x),
         b = step->code == Code::FloatNegate ? Real{1} : real(step->y);
    auto [value, byA, byB] = rule(a.value, b.value);
    bool isNarrow = step->size == sizeof(float);
    isNarrow ? out().write(float(value)) : out().write(value);
    if (options.trace) {
      options.trace->sawInfinity |=
          std::isinf(value) ||
          (step->code == Code::FloatDivide && b.value == 0);
      options.trace->sawNarrowFloat |= isNarrow;
    }
    if (Place shadow{Carries || isNarrow ? (frame + step->out).shadow
                                         : nullptr}) {
      shadow.write(value);
      if (Carries)
        (shadow + wordSize)
            .write(term(byA, a.slope) + term(byB, b.slope) + roundingOf(value));
    }
  };
  // It changes only the sign, even of a signaling NaN.
  auto negate = [&] {
    computed([](double a, double) { return Linearized{-a, -1, 0}; });
    if (step->size == sizeof(float))
      out().write(in(step->x).template read<uint32_t>() ^ 1U << 31);
  };
  auto comparedReals = [&](auto relation) {
    Real a = real(step->x), b = real(step->y);
    current = step;
    observe(relation(a.value, b.value), a.value, b.value, true);
    if (Carries && (a.slope != 0 || b.slope != 0))
      note(&Trace::comparedSlope);
    out().write(relation(a.value, b.value));
  };

  while (step) {
    bytes = frame.bytes;
    constants = source.constants.data();
    Label *target = nullptr;
    for (;; ++step) {
      // clang-format off
      switch (step->code) {
      case Code::CopyByte: out().write(byte(step->x)); continue;
      case Code::CopyWord: copyWord(withShadow(step->out), withShadow(step->x)); continue;
      case Code::Copy: copy(moved(step->out), moved(step->x), step->size); continue;
      case Code::Add: out().write(x() + y()); continue;
      case Code::Subtract: out().write(x() - y()); continue;
      case Code::Multiply: out().write(x() * y()); continue;
      case Code::And: out().write(x() & y()); continue;
      case Code::Or: out().write(x() | y()); continue;
      case Code::Xor: out().write(x() ^ y()); continue;
      case Code::ShiftLeft: out().write(y() < 64 ? x() << y() : 0); continue;
      case Code::ShiftRight: out().write(y() < 64 ? x() >> y() : 0); continue;
      case Code::CheckedAdd: checked(llvm::AddOverflow<int64_t>); continue;
      case Code::CheckedSubtract: checked(llvm::SubOverflow<int64_t>); continue;
      case Code::CheckedMultiply: checked(llvm::MulOverflow<int64_t>); continue;
      case Code::Equal: compared(x() == y()); continue;
      case Code::Unequal: compared(x() != y()); continue;
      case Code::Less: compared(int64_t(x()) < int64_t(y())); continue;
      case Code::LessOrEqual: compared(int64_t(x()) <= int64_t(y())); continue;
      case Code::Below: compared(x() < y()); continue;
      case Code::BelowOrEqual: compared(x() <= y()); continue;
      case Code::AndByte: out().write(uint8_t(byte(step->x) & byte(step->y))); continue;
      case Code::OrByte: out().write(uint8_t(byte(step->x) | byte(step->y))); continue;
      case Code::XorByte: out().write(uint8_t(byte(step->x) ^ byte(step->y))); continue;
      case Code::FloatAdd: computed([](double a, double b) { return Linearized{a + b, 1, 1}; }); continue;
      case Code::FloatSubtract: computed([](double a, double b) { return Linearized{a - b, 1, -1}; }); continue;
      case Code::FloatMultiply: computed([](double a, double b) { return Linearized{a * b, b, a}; }); continue;
      case Code::FloatDivide: computed([](double a, double b) { return Linearized{a / b, 1 / b, -a / b / b}; }); continue;
      case Code::FloatNegate: negate(); continue;
      case Code::FloatEqual: comparedReals(std::equal_to()); continue;
      case Code::FloatUnequal: comparedReals(std::not_equal_to()); continue;
      case Code::FloatLess: comparedReals(std::less()); continue;
      case Code::FloatLessOrEqual: comparedReals(std::less_equal()); continue;
      case Code::IsUnique: out().write(isUnique(x())); continue;
        // clang-format on

      case Code::LoadWord:
      case Code::Load: {
        Pointer address = Memory::advance(x(), step->y);
        Place place = memory.find(address, step->size);
        if (LLVM_UNLIKELY(!place)) {
          current = step;
          access(address, step->size);
          return Outcome::Failed;
        }
        if (step->code == Code::LoadWord)
          copyWord(withShadow(step->out), place);
        else
          copy(moved(step->out), place, step->size);
        continue;
      }
      case Code::StoreWord:
        if (Place place = memory.find(
                Memory::advance(in(step->out).read(), step->y), step->size);
            place && (!Carries || place.shadow)) {
          copyWord(place, withShadow(step->x));
          continue;
        }
        [[fallthrough]];
      case Code::Store: {
        current = step;
        Place place =
            accessWithShadow(Memory::advance(in(step->out).read(), step->y),
                             step->size, step->hasShadow);
        if (!place)
          return Outcome::Failed;
        copy(place, moved(step->x), step->size);
        continue;
      }
      case Code::Index: {
        int64_t distance = 0;
        bool overflows =
            llvm::MulOverflow(int64_t(y()), step->stride, distance);
        out().write(overflows ? Pointer() : Memory::advance(x(), distance));
        continue;
      }
      case Code::Expose: {
        // The register still has the address unless this is the first time.
        MemoryBlock *block = memory.blockAt(out().read());
        if (!block || block->place.bytes != bytes + step->x ||
            block->size != step->size)
          out().write(expose(frame + step->x, step->size));
        continue;
      }
      case Code::Global:
        if (uint32_t(step->x) < globals.size() && globals[step->x]) {
          out().write(globals[step->x]);
          continue;
        }
        current = step;
        if (Pointer address = globalAddress(step->x))
          (*this)[step->out].write(address);
        step = finishReleases(step);
        break;
      case Code::Retain:
        if (MemoryBlock *block = memory.blockAt(x()); block && block->count) {
          ++block->count;
          continue;
        }
        current = step;
        retain(x());
        if (hasFailed())
          return Outcome::Failed;
        continue;
      case Code::Release:
        if (MemoryBlock *block = memory.blockAt(x());
            block && block->count > 1) {
          --block->count;
          continue;
        }
        release(x());
        step = finishReleases(current = step);
        break;

      case Code::Check:
        if (LLVM_LIKELY(!byte(step->x)))
          continue;
        [[fallthrough]];
      case Code::Fail:
        current = step;
        fail(*step->failure);
        return Outcome::Failed;
      case Code::Mark:
        if (options.trace && options.trace->isDetailed)
          options.trace->functions.insert(step->x);
        continue;
      case Code::Act:
        current = step;
        (*step->action)(*this);
        step = finishReleases(step);
        break;

      case Code::Call: {
        current = step;
        Routine *routine = step->site->routines.find(y());
        if (!routine)
          refuse("it calls an unknown value");
        uint32_t arguments = frames.back().base + step->x;
        const Step *first = routine ? push(*routine, step) : nullptr;
        if (first)
          Place{frame.bytes,
                Carries || step->hasShadow ? frame.shadow : nullptr}
              .copyFrom(Place{stack.data(), stackShadow.data()} + arguments,
                        step->size);
        step = first;
        break;
      }
      case Code::Return:
      case Code::Throw: {
        steps += step->y;
        Place value = moved(step->x);
        const Step *exit = step, *caller = current = frames.back().caller;
        bool throws = exit->code == Code::Throw;
        pop();
        if (frames.size() < depth) {
          if (result)
            result.copyFrom(value, exit->size);
          return throws ? Outcome::Threw : Outcome::Returned;
        }
        if (caller->code != Code::Call) {
          step = finishReleases(caller);
          break;
        }
        Place place = frame + (throws ? caller->site->error : caller->out);
        Place{place.bytes, Carries || exit->hasShadow ? place.shadow : nullptr}
            .copyFrom(value, exit->size);
        step = !spend(0) ? nullptr
               : throws  ? enter(*caller->site->onError)
                         : caller + 1;
        break;
      }

      case Code::Jump:
        target = step->label;
        break;
      case Code::Branch:
        target = step->table->labels[byte(step->x) != 0];
        break;
      case Code::Switch: {
        ArrayRef<Label *> labels = step->table->labels;
        uint64_t index =
            in(step->x).readInteger(step->size) - step->table->first;
        target = labels[std::min<uint64_t>(index, labels.size() - 1)];
        break;
      }
      case Code::Choose:
        current = step;
        if (!(target = step->choice->find(x()))) {
          refuse("it uses an unknown value as a type or a function");
          return Outcome::Failed;
        }
        break;
      }

      if (!target)
        break;
      steps += step->y;
      if (LLVM_UNLIKELY(!target->code || steps > options.maxSteps)) {
        current = step;
        step = spend(0) ? enter(*target) : nullptr;
        break;
      }
      step = std::exchange(target, nullptr)->code - 1;
    }
  }
  return Outcome::Failed;
}

template Machine::Outcome Machine::execute<false>(Place result);
template Machine::Outcome Machine::execute<true>(Place result);
