// The functions that stand in where an argument is a closure.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_SAMPLEFUNCTIONS_H
#define WITNESS_LIB_EVAL_INTERPRETER_SAMPLEFUNCTIONS_H

#include "../Machine/Memory.h"
#include "witness/Eval/RuntimeValue.h"

namespace witness::eval {

class Marshaller;

/// A sample function has any type, and has a JVP and a VJP. Each float of its
/// results is an affine function of all floats of its arguments, plus a wave.
/// A result has the shape of an argument of its type, if there is one.
class SampleFunctions {
public:
  explicit SampleFunctions(Marshaller &marshaller) : marshaller(marshaller) {}

  /// Makes a function value, which lasts until `reset`.
  void write(Place place, uint32_t number, const TypeInfo &type);
  void reset() { records.clear(); }

private:
  enum Role : uint8_t { Original, JVP, VJP, Differential, Pullback, NumRoles };

  /// What the context of a function value numbers.
  struct Record {
    uint32_t number;
    const Convention *original;
    /// Where a linear map was made, and the results there.
    RuntimeValues arguments, results;
  };

  uint64_t entryOf(Role role);
  void serve(Role role, const Call &type, Place frame, Place direct);
  RuntimeValues evaluate(const Record &record, RuntimeValues arguments);
  RuntimeValues applyLinearMap(Role role, Record record, const Convention &map,
                               ArrayRef<RuntimeValue> tangents);

  Marshaller &marshaller;
  std::array<uint64_t, NumRoles> entries{};
  std::deque<Record> records;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_INTERPRETER_SAMPLEFUNCTIONS_H
