// Function values, calls and closures.

#include "FunctionLowering.h"
#include "witness/Support/Status.h"
#include "witness/Transform/Metatypes.h"

using namespace witness;
using namespace witness::lower;

const opt::Node *lower::originOfFunction(const Context &context,
                                         const opt::Node *function) {
  while (function->is(opt::NodeKind::Reinterpret))
    function = (*function)[0];
  const opt::Node *bundle = function->is(Opcode::DifferentiableFunctionExtract)
                                ? originOfFunction(context, (*function)[0])
                                : nullptr;
  if (!bundle || !bundle->is(Opcode::DifferentiableFunction))
    return function;
  uint32_t index = opt::bundleIndexOf(context.view(*function->phrase));
  return index < bundle->operands.size()
             ? originOfFunction(context, (*bundle)[index])
             : function;
}

Word ModuleLowering::missingDerivative() {
  std::string name = globalName("missing derivative");
  if (claimed.insert(name).second) {
    FunctionWriter code(writer);
    code.trap("the witness lacks this derivative");
    code.finish("internal ", name);
  }
  return Word::pointer(name);
}

absl::StatusOr<const opt::Routine *>
ModuleLowering::resolve(const FunctionName &name, TypeId substitutions) {
  absl::StatusOr<Implementation> found =
      specializer.resolve(name, types.argumentsIn(substitutions));
  if (!found.ok())
    return found.status();
  if (found->arguments.empty() &&
      countGenericParameters(context, found->function->type))
    return absl::UnimplementedError("a generic function is used as a value");
  if (!found->specializedType)
    return &optimizer.routineOf(*found);

  // The optimizer turns a call of it into one of the generic function.
  auto [entry, isNew] = specializations.try_emplace(
      name, opt::Routine{.implementation = *found,
                         .type = types.callOf(name.type),
                         .obstacle = "its specialization has no body",
                         .isLibrary = true});
  opt::Routine &thunk = entry->second;
  if (!isNew || thunk.type->throws() || thunk.type->isCoroutine)
    return &thunk;
  thunk.graph = std::make_unique<opt::Graph>();
  opt::NodeBuilder builder(types, *thunk.graph);
  SmallVector<opt::Node *> arguments;
  for (const Passed &passed : thunk.type->arguments)
    arguments.push_back(thunk.graph->addParameter(builder.block, passed.type));
  opt::Node *call = builder.call(builder.function(name, name.type), arguments);
  builder.terminate(opt::NodeKind::Return, call);
  thunk.graph->commit();
  optimizer.optimize(*thunk.graph);
  if (!call->isErased)
    thunk.graph.reset();
  return &thunk;
}

Word ModuleLowering::addressOf(ValueWriter &user, const opt::Routine &routine) {
  if (routine.graph)
    return reach(routine);
  if (!routine.type) {
    user.fail(routine.obstacle);
    return Word::zero(pointerType);
  }
  ValueWriter code(*this);
  code.give(call(code, routine, *routine.type,
                 code.receive(signatureOf(*routine.type))));
  Word name = Word::pointer(writer.freshName("function"));
  code.define("internal ", name.text);
  user.fail(code.failure);
  return name;
}

Word ModuleLowering::dispatcherOf(const FunctionName &callee,
                                  TypeId substitutions, TypeId receiver) {
  auto [entry, isNew] =
      dispatcherNames.try_emplace({callee, substitutions, receiver});
  if (isNew)
    entry->second = Word::pointer(
        dispatchers
            .emplace_back(Dispatcher{writer.freshName("dispatch"), callee,
                                     substitutions, receiver, place})
            .name);
  return entry->second;
}

bool ModuleLowering::extend(Dispatcher &dispatcher) {
  size_t numBefore = dispatcher.numSeen;
  TypeId receiver = dispatcher.receiver;
  bool isOpened = context[receiver].is(TypeKind::Opened);
  TypeId bound = isOpened ? context[receiver][0] : receiver;
  place = dispatcher.place;
  for (; dispatcher.numSeen < dynamicTypes.size(); ++dispatcher.numSeen) {
    auto [type, descriptor] = dynamicTypes[dispatcher.numSeen];
    if (types.isExistential(type) ||
        (bound && specializer.conforms(type, bound) != Verdict::Yes))
      continue;
    FunctionName name = dispatcher.callee;
    name.self =
        isOpened ? opt::closeOpened(context, name.self, receiver, type) : type;
    absl::StatusOr<const opt::Routine *> target = resolve(
        name, isOpened ? opt::closeOpened(context, dispatcher.substitutions,
                                          receiver, type)
                       : dispatcher.substitutions);
    ValueWriter user(*this);
    if (target.ok())
      dispatcher.targets.emplace_back(descriptor, addressOf(user, **target));
    else
      user.fail(messageOf(target.status()));
    if (!user.failure.empty())
      report("this call", user.failure);
  }
  return dispatcher.numSeen != numBefore;
}

void ModuleLowering::finish(const Dispatcher &dispatcher) {
  FunctionWriter code(writer);
  Word descriptor = code.addParameter(pointerType),
       found = Word::zero(pointerType);
  for (const auto &[candidate, target] : dispatcher.targets)
    found = code.select(code.compare("icmp eq", descriptor, candidate), target,
                        found);
  code.trapIf(code.compare("icmp eq", found, Word::zero(pointerType)),
              "a value has a type that lowered code does not know");
  code.ret(found);
  code.finish("internal ", dispatcher.name, found);
}

/// swiftc bundles both derivatives where it calls only one, so a missing one
/// must not trap before it is called.
NativeValue FunctionLowering::findDerivative(const FunctionName &name,
                                             const absl::Status &status) {
  Word missing = parent.missingDerivative();
  if (std::optional<Word> table = parent.findForeignTable(name)) {
    Word entry = loadWord(pointerType,
                          offset(*table, name.derivative == DerivativeKind::VJP
                                             ? MemoryLayouts::wordSize
                                             : 0));
    return valueOf(select(compare("icmp eq", entry, Word::zero(pointerType)),
                          missing, entry),
                   layouts.borrowedFunction);
  }
  std::optional<Provided<Witness>> witness =
      parent.specializer.program.findWitness({name.name, name.configuration},
                                             name.client);
  if (!witness || !witness->item.isDefinition ||
      witness->item.derivative(name.derivative))
    fail(messageOf(status) +
         ", and lowered code cannot call code that Swift compiled");
  return valueOf(missing, layouts.borrowedFunction);
}

FunctionLowering::Callee FunctionLowering::findCallee(const Node *function,
                                                      TypeId substitutions) {
  const Node *named = originOfFunction(context, function);
  if (named->is(Opcode::DifferentiableFunction))
    return findCallee((*named)[0], substitutions);
  if (!named->is(NodeKind::Function))
    return {.value = get(function)};
  const FunctionName &name = *named->function;
  auto dispatch = [&](TypeId receiver, const Word &descriptor) {
    return Callee{.value = valueOf(
                      call({pointerType},
                           parent.dispatcherOf(name, substitutions, receiver),
                           descriptor),
                      layouts.borrowedFunction)};
  };
  if (name.kind == FunctionName::Kind::Method && !name.self) {
    TypeId self = types.rules.objectTypeOf((*named)[0]->type),
           instance = instanceTypeOf(context, self);
    return dispatch(instance ? instance : self, descriptorOfValue((*named)[0]));
  }
  if (TypeId opened = opt::openedTypeIn(context, substitutions))
    return dispatch(opened, loadWord(pointerType, slotOfOpened(opened)));
  absl::StatusOr<const opt::Routine *> found =
      parent.resolve(name, substitutions);
  if (found.ok())
    return {*found};
  if (name.kind == FunctionName::Kind::Derivative)
    return {.value = findDerivative(name, found.status())};
  fail(messageOf(found.status()));
  return {.value = none()};
}

NativeValue FunctionLowering::functionValue(const Node *function) {
  Callee callee = findCallee(function, {});
  return callee.known ? valueOf(parent.addressOf(*this, *callee.known),
                                layouts.borrowedFunction)
                      : callee.value;
}

/// Calling a `@differentiable` function calls its original, which comes first.
static NativeValue callValue(ValueWriter &caller, const NativeValue &callee,
                             const Call &type,
                             ArrayRef<NativeValue> arguments) {
  NativeValue function = caller.reshape(callee, caller.layouts.function);
  return caller.call(function.words[0], caller.parent.signatureOf(type),
                     arguments, function.words[1]);
}

NativeValue FunctionLowering::lowerCall(const Node *node) {
  const Call &type = *node->call;
  if (type.isCoroutine) {
    fail("it is a coroutine that cannot be inlined");
    return none();
  }
  Callee callee = findCallee((*node)[0], node->substitutions);
  NativeValues arguments = getAll(ArrayRef(node->operands).drop_front());
  if (callee.known)
    return parent.call(*this, *callee.known, type, arguments);
  NativeValue result = callValue(*this, callee.value, type, arguments);
  // No function consumes its own context, so one forwarder serves both kinds.
  if (type.closure == Closure::Owned)
    release(callee.value);
  return result;
}

NativeValue FunctionLowering::lowerClosure(const Node *node) {
  const Call &type = *node->call;
  ArrayRef<Node *> operands = ArrayRef(node->operands).drop_front();
  ArrayRef<Passed> slots = ArrayRef(type.arguments).take_back(operands.size());
  bool isOnStack = node->has(opt::OnStack);
  if (type.isCoroutine)
    fail("a coroutine is used as a value");
  // One that is not on the stack holds the values that its callee gets by
  // address.
  auto isHeld = [&](const Passed &slot) {
    return !isOnStack && opt::isPassedIn(slot);
  };
  Callee callee = findCallee((*node)[0], node->substitutions);
  NativeValues captures;
  for (auto [operand, slot] : llvm::zip(operands, slots))
    captures.push_back(isHeld(slot) && types.rules.isAddress(operand->type)
                           ? load(pointeeOf(operand), address(operand))
                           : get(operand));
  if (!callee.known)
    captures.push_back(callee.value);
  NativeValue contents = record(captures);
  const MemoryLayout &layout = *contents.layout;
  // One reference serves as the context itself.
  bool isItself = contents.words.size() == 1 &&
                  layout.size == MemoryLayouts::wordSize &&
                  !layout.isTrivial() && llvm::none_of(slots, isHeld) &&
                  layout.counted[0].layout->is(MemoryLayout::Kind::Reference);

  NativeSignature outer = parent.signatureOf(type);
  outer.arguments.pop_back_n(slots.size());
  outer.hasContext = true;
  ValueWriter forwarder(parent);
  NativeValues arguments = forwarder.receive(outer);
  Word base = isOnStack || isItself || !layout.size
                  ? forwarder.ownContext
                  : forwarder.contentsOf(forwarder.ownContext);
  NativeValue held =
      isItself ? forwarder.valueOf(base, layout) : forwarder.load(layout, base);
  for (auto [index, slot] : llvm::enumerate(slots)) {
    NativeValue capture = forwarder.part(held, index);
    bool isByAddress = opt::isPassedIn(slot);
    // The closure may be called again, so a callee that consumes gets a copy.
    if (slot.isOwned()) {
      if (isByAddress && isOnStack)
        capture = forwarder.load(layouts.of(types.pointeeOf(slot.type)),
                                 forwarder.wordOf(capture, pointerType));
      forwarder.retain(capture);
      if (isByAddress)
        capture = forwarder.valueOf(forwarder.spill(capture), layouts.pointer);
    } else if (isHeld(slot)) {
      capture = forwarder.valueOf(
          forwarder.offset(base, forwarder.fieldOf(layout, index).offset),
          layouts.pointer);
    }
    arguments.push_back(capture);
  }
  forwarder.give(callee.known
                     ? parent.call(forwarder, *callee.known, type, arguments)
                     : callValue(forwarder, forwarder.part(held, slots.size()),
                                 type, arguments));
  Word entry = Word::pointer(module.freshName("closure")),
       captured = Word::zero(pointerType);
  forwarder.define("internal ", entry.text);
  fail(forwarder.failure);

  if (isItself) {
    captured = contents.words[0];
  } else if (isOnStack) {
    captured = spill(contents);
  } else if (layout.size) {
    captured = allocateBox(layout);
    store(contents, contentsOf(captured));
  }
  return {&layouts.function, {entry, captured}};
}
