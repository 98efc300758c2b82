// Steps, labels and jumps.

#include "Emitter.h"

using namespace witness;
using namespace witness::eval;

/// About what a label or an action takes, with all that it has captured.
static constexpr size_t closureSize = 256;

Emitter::Emitter(MemoryLayouts &layouts, const Context &context,
                 std::vector<std::byte> &constants, Sequel proceed)
    : layouts(layouts), context(context), proceed(std::move(proceed)),
      constants(constants) {}

Step &Emitter::add(Code code, Register out, Register x, Register y) {
  Step step{
      code, false, origin.isDoomed, origin.isUsersCode, origin.location, out,
      x,    y};
  return isOpen() ? steps.emplace_back(step) : discarded;
}

/// Writes a label's last step.
Step &Emitter::end(Code code, Register x) {
  uint64_t cost = 1;
  for (const Step &step : steps)
    cost += 1 + step.size / bytesPerStep;
  add(code, 0, x, Register(std::min<uint64_t>(cost, INT32_MAX)));
  if (!std::exchange(routine, nullptr))
    return discarded;
  llvm::MutableArrayRef<Step> kept = ArrayRef(steps).copy(arena);
  label->code = kept.data();
  return kept.back();
}

Datum Emitter::compute(Code code, const MemoryLayout &result, Datum x,
                       Datum y) {
  Register first = read(x), second = y ? read(y) : 0;
  Datum value = fresh(result);
  add(code, registerOf(value), first, second).size = x.size();
  return value;
}

void Emitter::addAction(Action action, uint32_t size) {
  bytesElsewhere += closureSize;
  Step &step = add(Code::Act);
  step.action = &actions.emplace_back(std::move(action));
  step.size = size;
}

void Emitter::trapIf(Datum condition, StringRef message) {
  condition = retype(condition, layouts.flag);
  if (condition.asConstant() == 0)
    return;
  add(Code::Check, 0, read(condition)).failure =
      &failures.emplace_back(absl::AbortedError(message.str()));
}

Datum Emitter::fail(absl::Status failure) {
  if (isOpen())
    end(Code::Fail).failure = &failures.emplace_back(std::move(failure));
  return unit();
}

std::string Emitter::describePlace() const {
  return origin.function && isOpen()
             ? " in " + quoteSymbol(context[origin.function])
             : "";
}

Datum Emitter::refuseIllFormed(const llvm::Twine &what) {
  return refuse("the code is ill formed" + describePlace() + ": " + what);
}

Label *Emitter::addLabel(Routine *owner, Deferred known, Sequel sequel) {
  bytesElsewhere += closureSize;
  Label *added = &labels.emplace_back();
  added->translate = [this, added, owner, known = std::move(known),
                      sequel = std::move(sequel), from = origin,
                      inlined = numInlined]() mutable {
    assert(!isOpen() && "translating runs no code, so it does not nest");
    routine = owner;
    label = added;
    steps.clear();
    deferred = std::move(known);
    origin = from;
    numInlined = inlined;
    sequel();
    proceed();
    assert(!isOpen());
  };
  return added;
}

Routine *Emitter::addRoutine(const MemoryLayout &parameters,
                             std::function<void(Datum)> start) {
  Routine *added = &routines.emplace_back(Routine{nullptr, parameters.size});
  added->entry =
      addLabel(added, {}, [this, &parameters, start = std::move(start)] {
        origin = {};
        numInlined = 0;
        start(parameters.size ? make(parameters, Piece{Piece::Kind::Held, 0,
                                                       parameters.size})
                              : undefined(parameters));
      });
  return added;
}

Label *Emitter::fork(Sequel sequel) {
  return addLabel(routine, deferred, std::move(sequel));
}

Join *Emitter::addJoin(ArrayRef<const MemoryLayout *> parameters,
                       std::function<void(ArrayRef<Datum>)> sequel) {
  Join *join = &joins.emplace_back();
  Routine *owner = routine;
  for (const MemoryLayout *layout : parameters)
    join->parameters.push_back(fresh(*layout));
  join->label = addLabel(owner, {}, [this, join, sequel = std::move(sequel)] {
    numInlined = 0;
    sequel(join->parameters);
  });
  return join;
}

void Emitter::jump(const Join &join, ArrayRef<Datum> arguments) {
  if (arguments.size() != join.parameters.size())
    refuseIllFormed("a block is given other arguments than it takes");
  while (!deferred.empty())
    settle(deferred.back().first);

  // In a loop, an argument may be in the register of an earlier parameter.
  Data moved;
  Register first = INT32_MAX, last = 0;
  for (auto [given, parameter] : llvm::zip(arguments, join.parameters)) {
    Datum argument = retype(given, parameter.layout());
    Register own = registerOf(parameter);
    if (parameter.size()) {
      first = std::min(first, own);
      last = own + Register(parameter.size());
    }
    if (llvm::any_of(argument.pieces(), [&](const Piece &piece) {
          bool isHeld = piece.is(Piece::Kind::Held);
          return (isHeld || piece.is(Piece::Kind::Displaced)) &&
                 !(isHeld && piece.source == own + Register(piece.offset)) &&
                 piece.source < last &&
                 piece.source + Register(piece.size) > first;
        })) {
      Datum saved = fresh(argument.layout());
      copy(std::exchange(argument, saved), registerOf(saved));
    }
    moved.push_back(argument);
  }
  for (auto [argument, parameter] : llvm::zip(moved, join.parameters))
    copy(argument, registerOf(parameter));
  end(Code::Jump).label = join.label;
}

void Emitter::branch(Datum condition, Sequel ifTrue, Sequel ifFalse) {
  condition = retype(condition, layouts.flag);
  if (std::optional<uint64_t> known = condition.asConstant())
    return *known ? ifTrue() : ifFalse();
  switchOn(condition, 0, {fork(std::move(ifFalse)), fork(std::move(ifTrue))});
}

void Emitter::switchOn(Datum key, uint64_t first, ArrayRef<Label *> targets) {
  assert(!targets.empty() && key.size() <= wordSize);
  bool isBranch = key.size() == 1 && first == 0 && targets.size() == 2;
  Step &step = end(isBranch ? Code::Branch : Code::Switch, read(key));
  step.size = key.size();
  step.table = new (arena) JumpTable{first, targets.copy(arena)};
}

void Emitter::choose(Datum key, std::function<void(uint64_t)> sequel) {
  key = retype(key, layouts.word);
  if (std::optional<uint64_t> known = key.asConstant())
    return sequel(*known);
  Register at = read(key);
  Choice<Label> &choice = choices.emplace_back();
  choice.make = [this, owner = routine, known = deferred, from = origin,
                 inlined = numInlined,
                 sequel = std::move(sequel)](uint64_t word) {
    origin = from;
    numInlined = inlined;
    return addLabel(owner, known, [sequel, word] { sequel(word); });
  };
  end(Code::Choose, at).choice = &choice;
}

Datum Emitter::call(Datum entry, Datum arguments,
                    llvm::unique_function<Routine *(uint64_t)> findRoutine,
                    const MemoryLayout &result, const MemoryLayout &error,
                    std::function<void(Datum)> onError) {
  Datum passed = fresh(arguments.layout()), returned = fresh(result);
  copy(arguments, registerOf(passed));
  Register callee = read(retype(entry, layouts.entry));
  CallSite &site = sites.emplace_back(CallSite{{std::move(findRoutine)}});
  bytesElsewhere += closureSize;
  if (onError) {
    Datum thrown = fresh(error);
    site.error = registerOf(thrown);
    site.onError =
        fork([onError = std::move(onError), thrown] { onError(thrown); });
  }
  Step &step =
      add(Code::Call, registerOf(returned), registerOf(passed), callee);
  step.size = passed.size();
  step.hasShadow = passed.layout().hasNarrowFloat;
  step.site = &site;
  return returned;
}

void Emitter::leave(Code code, Datum value) {
  Step &step = end(code, read(value));
  step.y += Register(value.size() / bytesPerStep);
  step.size = value.size();
  step.hasShadow = value.layout().hasNarrowFloat;
}
