// Runs operations. Calls take frames from the heap, not the C++ stack.

#include "Machine.h"
#include "../Numbers/FloatFormats.h"
#include "llvm/ADT/Hashing.h"

#include <cmath>

using namespace witness;
using Kind = Datum::Kind;

Machine::Machine(Program &program, const RunOptions &options)
    : loader(program), context(program.context), options(options),
      known{context.getName("none"),
            context.getName("some"),
            context.getName("_swiftEmptyArrayStorage"),
            context.getName("AdditiveArithmetic.zero!getter"),
            context.getName("AdditiveArithmetic.\"+\""),
            context.getName("AdditiveArithmetic.\"-\""),
            context.getName("Differentiable.move"),
            context.getName("Equatable.\"==\""),
            context.getName("Comparable.\"<\""),
            context.getName("Comparable.\"<=\""),
            context.getName("Comparable.\">=\""),
            context.getName("plus"),
            context.getName("minus"),
            {context.getName("toNearestOrAwayFromZero"),
             context.getName("toNearestOrEven"), context.getName("up"),
             context.getName("down"), context.getName("towardZero"),
             context.getName("awayFromZero")}} {}

void Machine::start() {
  status = absl::OkStatus();
  failureLocation = {};
  thrown.reset();
  current = nullptr;
  accesses.clear();
  steps = depth = nesting = 0;
}

Datum Machine::fail(absl::Status failure) {
  if (hasFailed())
    return {};
  status = std::move(failure);
  if (!current)
    return {};
  failureLocation = current->op->location;
  if (absl::IsUnimplemented(status))
    for (const Frame *frame = current; frame; frame = frame->caller)
      if (frame->op->isDoomed)
        status = absl::AbortedError("it reaches a fatal error");
  return {};
}

Datum Machine::trap(StringRef message) {
  return fail(absl::AbortedError(message.str()));
}

Datum Machine::refuse(const llvm::Twine &reason) {
  return fail(absl::UnimplementedError(reason.str()));
}

Datum Machine::reject(StringRef expected) {
  if (hasFailed())
    return {};
  std::string place =
      current ? " in " + quoteSymbol(context[current->routine->name]) : "";
  return refuse("cannot use an unknown value as " + expected + place);
}

bool Machine::spend(uint64_t count) {
  steps = llvm::SaturatingAdd(steps, count);
  if (steps > options.maxSteps && !hasFailed())
    fail(absl::ResourceExhaustedError("the run takes more than " +
                                      std::to_string(options.maxSteps) +
                                      " steps"));
  return !hasFailed();
}

Scalar Machine::scalarOf(Datum value) {
  if (value.is(Kind::ExtendedLiteral) || value.type == float80)
    refuseFloat80();
  else if (value.is(Kind::Scalar))
    return value.scalar();
  reject("a number");
  return {ScalarType::integer(64)};
}

Datum Machine::observed(Scalar result) {
  if (options.trace && result.type.isFloat && std::isinf(result.asReal()))
    options.trace->sawInfinity = true;
  return Datum::of(result);
}

void Machine::observe(ArrayRef<Scalar> operands, bool outcome) {
  Trace &trace = *options.trace;
  constexpr uint64_t prime = 0x100000001B3;
  trace.path = trace.path * prime + 1 + outcome;
  if (!trace.isDetailed || !current)
    return;
  auto number = [](Scalar scalar) {
    return scalar.type.isFloat ? scalar.asReal() : double(scalar.asSigned());
  };
  double margin = number(operands[0]) - number(operands[1]);
  // A small function that is called from several places is several sites.
  uint64_t site = llvm::hash_combine(
      current->op, current->caller ? current->caller->op : nullptr,
      std::min(numComparisons++, 1U) * (current->op->code != Code::Builtin));
  auto [entry, isNew] =
      trace.comparisons.try_emplace(site >> 1, Trace::Comparison{margin});
  Trace::Comparison &seen = entry->second;
  if (std::abs(margin) < std::abs(seen.margin))
    seen.margin = margin;
  seen.isFloat = operands[0].type.isFloat;
  (outcome ? seen.wasTrue : seen.wasFalse) = true;
}

Datum Machine::compute(TypedBuiltin builtin, ArrayRef<Datum> operands) {
  if (operands[0].is(Kind::ExtendedLiteral) &&
      builtin.builtin == Builtin::FPTrunc && builtin.result != float80)
    return real(builtin.result,
                narrowFloat80(operands[0].index, operands[0].bits,
                              options.precision == Precision::Wide
                                  ? 64
                                  : builtin.result.width));
  std::array<Scalar, 3> storage;
  for (size_t index = 0; index < operands.size(); ++index)
    storage[index] = scalarOf(operands[index]);
  ArrayRef<Scalar> scalars(storage.data(), operands.size());
  bool takesFlag =
      builtin.builtin == Builtin::Ctlz || builtin.builtin == Builtin::Cttz;
  if (scalars[0].type != builtin.operand ||
      (scalars.size() > 1 && !takesFlag && scalars[1].type != builtin.operand))
    return reject("a number of this type");
  std::optional<BuiltinResult> result =
      evaluate(builtin, scalars, options.precision);
  if (!result)
    return trap("an integer division has no result");

  const BuiltinInfo &info = infoOf(builtin.builtin);
  if (info.hasFlag())
    return {
        Kind::Flagged, result->value.type, result->flag, {result->value.bits}};
  if (options.trace && info.form == BuiltinForm::Compare)
    observe(scalars, result->value.bits);
  if (options.trace && builtin.builtin == Builtin::FDiv &&
      scalars[1].asReal() == 0)
    options.trace->sawInfinity = true;
  return observed(result->value);
}

static Data gather(ArrayRef<uint32_t> operands, const Datum *registers) {
  Data values;
  for (uint32_t operand : operands)
    values.push_back(registers[operand]);
  return values;
}

/// Adds what a closure has captured to the arguments. Null on failure.
Callee *Machine::unpack(Datum function, TypeId substitutions, Data &arguments) {
  // A differentiable function is called as its original.
  if (function.is(Kind::Aggregate))
    function = elementOf(function, 0);
  if (function.is(Kind::Closure)) {
    if (!spend(function.index))
      return nullptr;
    llvm::append_range(arguments, function.elements().drop_front());
    function = function.cells[0];
  }
  if (function.is(Kind::Function))
    return loader.specialize(function.callee, substitutions);
  reject("a function");
  return nullptr;
}

/// Like `unpack`, and resolves the callee. Each call gets its own copy of an
/// indirect capture, since it may consume or overwrite that.
Callee *Machine::prepareCall(Datum function, TypeId substitutions,
                             Data &arguments) {
  size_t numGiven = arguments.size();
  Callee *callee = unpack(function, substitutions, arguments);
  for (Datum &argument : llvm::drop_begin(arguments, numGiven))
    if (argument.is(Kind::Capture))
      argument = newCell(*argument.cells);
  if (callee && !callee->routine && !callee->native)
    if (absl::Status resolved = loader.resolve(*callee); !resolved.ok())
      fail(resolved);
  return hasFailed() ? nullptr : callee;
}

Frame *Machine::enter(Routine &routine, ArrayRef<Datum> arguments) {
  if (arguments.size() != routine.numArguments)
    refuse(quoteSymbol(context[routine.name]) +
           " is called with other arguments than it takes");
  if (depth >= limits::callDepth)
    fail(absl::ResourceExhaustedError("calls are nested more than " +
                                      std::to_string(depth) + " deep"));
  if (hasFailed())
    return nullptr;
  if (std::exchange(routine.generation, generation) != generation)
    routine.freeFrames = nullptr;
  if (options.trace && options.trace->isDetailed)
    options.trace->functions.insert(routine.name.index);

  Frame *frame = routine.freeFrames;
  if (frame) {
    routine.freeFrames = frame->caller;
  } else {
    Datum registers = aggregate(routine.registers);
    if (hasFailed())
      return nullptr;
    frame = new (heap.Allocate<Frame>()) Frame{&routine, registers.cells};
  }
  llvm::copy(arguments, frame->registers);
  frame->op = routine.ops.data();
  return frame;
}

Datum Machine::apply(Datum function, ArrayRef<Datum> given) {
  Data arguments(given);
  Callee *callee = spend(1) ? prepareCall(function, {}, arguments) : nullptr;
  if (!callee)
    return {};
  if (callee->routine)
    return execute(enter(*callee->routine, arguments));
  // A native function can be handed itself.
  if (++nesting > limits::valueDepth)
    return fail(absl::ResourceExhaustedError("calls are nested too deeply"));
  Datum result = callNative(*this, *callee, arguments);
  --nesting;
  return result;
}

Data Machine::call(Datum function, const Convention &convention,
                   ArrayRef<Datum> values) {
  Data arguments;
  for (const Convention::Entry &result : convention.results)
    if (result.isIndirect)
      arguments.push_back(newCell());
  size_t numIndirect = arguments.size();
  if (convention.hasIndirectError)
    arguments.push_back(newCell());
  size_t first = arguments.size();
  for (auto [parameter, value] : llvm::zip(convention.parameters, values))
    arguments.push_back(parameter.isIndirect ? newCell(value) : value);
  if (values.size() != convention.parameters.size())
    reject("the arguments of a call");

  Datum direct = apply(function, arguments);
  if (thrown && convention.hasIndirectError)
    thrown = load(arguments[numIndirect]);
  if (hasFailed() || thrown)
    return Data(convention.semanticResults().size());
  Data results;
  size_t numDirect = convention.results.size() - numIndirect, nextDirect = 0,
         nextIndirect = 0;
  for (const Convention::Entry &result : convention.results)
    results.push_back(result.isIndirect ? load(arguments[nextIndirect++])
                      : numDirect == 1  ? direct
                                        : elementOf(direct, nextDirect++));
  for (auto [index, parameter] : llvm::enumerate(convention.parameters))
    if (parameter.isInout)
      results.push_back(load(arguments[first + index]));
  return results;
}

/// The results are the yields, the token, and perhaps an allocation.
void Machine::beginApply(const RoutineOp &op, Datum *registers,
                         Data &arguments) {
  Callee *callee = prepareCall(registers[op.operands[0]], op.type, arguments);
  if (!callee)
    return;
  Data results;
  if (callee->native) {
    results = {callNative(*this, *callee, arguments), Datum::unit()};
  } else if (Frame *frame = enter(*callee->routine, arguments)) {
    Datum yields = execute(frame);
    if (!frame->isSuspended || hasFailed()) {
      reject("a coroutine");
      return;
    }
    results.assign(yields.cells, yields.cells + yields.index);
    results.push_back({Kind::Coroutine, {}, 0, {.frame = frame}});
  }
  results.resize(op.index);
  llvm::copy(results, registers + op.result);
}

Datum Machine::endApply(Datum token, bool isAbort) {
  if (!token.is(Kind::Coroutine))
    return Datum::unit();
  Frame &frame = *token.frame;
  if (!std::exchange(frame.isSuspended, false))
    return reject("a coroutine");
  frame.op = follow(frame.op->edges[isAbort], frame);
  return execute(&frame);
}

/// The operations that give a value and go on to the next.
Datum Machine::step(const RoutineOp &op, Datum *registers) {
  auto operand = [&](size_t n) { return registers[op.operands[n]]; };
  switch (op.code) {
  case Code::Move:
    return operand(0);
  case Code::Builtin:
    return compute(op.builtin, gather(op.operands, registers));
  case Code::Lanewise: {
    if (!operand(0).is(Kind::Aggregate))
      return reject("a vector");
    Data lanes;
    for (uint32_t lane = 0; lane < operand(0).index; ++lane) {
      Data operands = gather(op.operands, registers);
      for (Datum &vector : operands)
        vector = elementOf(vector, lane);
      lanes.push_back(compute(op.builtin, operands));
    }
    return aggregate(lanes);
  }
  case Code::ComparePointers: {
    Datum a = operand(0), b = operand(1);
    if (a.kind != b.kind || (!a.is(Kind::Cell) && !a.is(Kind::Reference)))
      return reject("a pointer");
    // Blocks do not overlap, which is all that code asks of their order.
    int64_t distance = a.cells == b.cells ? 0 : int64_t(UINT32_MAX) + 1;
    return compute(op.builtin, {Datum::integer(a.index),
                                Datum::integer(b.index + distance)});
  }
  case Code::Aggregate:
    return aggregate(gather(op.operands, registers));
  case Code::Element:
    return elementOf(operand(0), op.index);
  case Code::ExtractLane:
    return elementOf(operand(0), integerOf(operand(1)));
  case Code::InsertLane:
    return withElement(operand(0), integerOf(operand(2)), operand(1));
  case Code::ShuffleLanes: {
    if (!operand(0).is(Kind::Aggregate) || !operand(2).is(Kind::Aggregate))
      return reject("a vector");
    Data lanes;
    for (Datum choice : operand(2).elements()) {
      uint64_t lane = integerOf(choice), count = operand(0).index;
      lanes.push_back(lane < count ? elementOf(operand(0), lane)
                                   : elementOf(operand(1), lane - count));
    }
    return aggregate(lanes);
  }
  case Code::MakeCase:
    return wrap(Kind::Case, op.index, operand(0));
  case Code::Payload:
    return payloadOf(operand(0), op.index);
  case Code::SelectCase:
    for (size_t n = 2; n < op.operands.size(); n += 2)
      if (op.operands[n] == caseOf(operand(0)))
        return operand(n + 1);
    return operand(1);
  case Code::BitCast:
    return bitCast(operand(0), loader.types.describe(op.type));
  case Code::DynamicType:
    return Datum::at(Kind::Metatype, typeOfObject(operand(0)).index);
  case Code::ClassMethod: {
    absl::StatusOr<Callee *> method = loader.findClassMethod(
        typeOfObject(operand(0)), NameId(op.index), op.type);
    return method.ok() ? Datum::of(*method) : fail(method.status());
  }
  case Code::Capture:
    return wrap(Kind::Capture, 0, load(operand(0)));
  case Code::PartialApply: {
    Data parts = gather(op.operands, registers);
    Callee *callee = unpack(parts[0], op.type, parts);
    parts[0] = Datum::of(callee);
    return callee ? aggregate(parts, Kind::Closure) : Datum();
  }
  case Code::EndApply:
    return endApply(operand(0), op.index);
  case Code::Check:
    if (scalarOf(operand(0)).bits)
      trap(NameId(op.index) ? context[NameId(op.index)] : "a check fails");
    return {};
  case Code::Unsupported:
    return refuse(context[NameId(op.index)]);
  default:
    return stepInMemory(op, registers);
  }
}

const RoutineOp *Machine::follow(const RoutineEdge &edge, Frame &frame,
                                 Datum argument) {
  Datum *registers = frame.registers;
  if (!edge.arguments.empty())
    llvm::copy(gather(edge.arguments, registers),
               registers + edge.firstArgument);
  else if (edge.numArguments)
    registers[edge.firstArgument] = argument;
  return &frame.routine->ops[edge.target];
}

const RoutineOp *Machine::branch(const RoutineOp &op, Frame &frame) {
  if (op.code == Code::Jump)
    return follow(op.edges[0], frame);
  Datum subject = frame.registers[op.operands[0]];
  if (op.code == Code::Branch)
    return follow(op.edges[!scalarOf(subject).bits], frame);
  if (op.code == Code::CastBranch) {
    Datum box = load(subject);
    const TypeInfo &held = loader.types.describe(typeOfObject(box));
    bool matches = held.type == op.type;
    // A cast also looks into an optional, an `AnyHashable` and the like.
    if (held.is(TypeClass::Optional) || held.is(TypeClass::Unknown))
      refuse("cannot tell the outcome of this cast");
    if (matches)
      store(load(cellAddress(box, 0)), frame.registers[op.operands[1]]);
    return follow(op.edges[!matches], frame);
  }

  ArrayRef<uint32_t> cases = op.operands.drop_front();
  for (auto [edge, label] : llvm::zip(op.edges, cases)) {
    if (op.code == Code::SwitchCase
            ? caseOf(subject) == label
            : scalarOf(compute(TypedBuiltin::on(Builtin::CmpEQ, subject.type),
                               {subject, frame.registers[label]}))
                  .bits)
      return follow(edge, frame, payloadOf(subject, label));
  }
  return follow(op.edges[cases.size()], frame, subject);
}

/// Goes on after the call at which a frame stands.
const RoutineOp *Machine::finishCall(Frame &frame, Datum result) {
  const RoutineOp &op = *frame.op;
  std::optional<Datum> error = std::exchange(thrown, std::nullopt);
  if (op.code == Code::TryApply)
    return follow(op.edges[error.has_value()], frame, error.value_or(result));
  if (error)
    trap("an error is thrown where none may be");
  frame.registers[op.result] = result;
  return &op + 1;
}

Datum Machine::execute(Frame *base) {
  if (++nesting > limits::valueDepth)
    fail(absl::ResourceExhaustedError("calls are nested too deeply"));
  if (hasFailed())
    return {};
  Frame *outer = current;
  auto push = [&](Frame *frame) {
    frame->caller = std::exchange(current, frame);
    ++depth;
  };
  auto leave = [&](Datum result) {
    current = outer;
    --nesting;
    return result;
  };
  push(base);

  while (!hasFailed() && (++steps <= options.maxSteps || spend(0))) {
    Frame &frame = *current;
    const RoutineOp &op = *frame.op;
    Datum *registers = frame.registers;
    switch (op.code) {
    case Code::Apply:
    case Code::TryApply: {
      Data arguments = gather(op.operands.drop_front(), registers);
      Callee *callee =
          prepareCall(registers[op.operands[0]], op.type, arguments);
      if (!callee)
        break;
      numComparisons = 0;
      if (callee->native)
        frame.op = finishCall(frame, callNative(*this, *callee, arguments));
      else if (Frame *next = enter(*callee->routine, arguments))
        push(next);
      break;
    }
    case Code::BeginApply: {
      Data arguments = gather(op.operands.drop_front(), registers);
      beginApply(op, registers, arguments);
      ++frame.op;
      break;
    }
    case Code::Return:
    case Code::Throw: {
      Datum result = registers[op.operands[0]];
      if (op.code == Code::Throw)
        thrown = result;
      current = frame.caller;
      frame.caller = std::exchange(frame.routine->freeFrames, &frame);
      --depth;
      if (&frame == base)
        return leave(result);
      current->op = finishCall(*current, result);
      break;
    }
    case Code::Yield:
      if (&frame != base)
        return leave(reject("a function"));
      frame.isSuspended = true;
      --depth;
      return leave(aggregate(gather(op.operands, registers)));
    case Code::Trap:
      trap("it reaches a fatal error");
      break;
    case Code::Jump:
    case Code::Branch:
    case Code::SwitchCase:
    case Code::SwitchValue:
    case Code::CastBranch:
      frame.op = branch(op, frame);
      break;
    default:
      registers[op.result] = step(op, registers);
      ++frame.op;
    }
  }
  return leave({});
}
