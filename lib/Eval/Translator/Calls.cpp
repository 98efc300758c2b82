// Function values, closures and calls.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;

static constexpr uint64_t firstEntry = MemoryLayouts::leastValidPointer;

uint64_t Translator::entryOf(const FunctionName &name) {
  auto [entry, isNew] =
      namedEntries.try_emplace(name, firstEntry + entries.size());
  if (isNew)
    entries.push_back({name});
  return entry->second;
}

const Translator::Entry *Translator::findEntry(uint64_t entry) const {
  return entry - firstEntry < entries.size() ? &entries[entry - firstEntry]
                                             : nullptr;
}

Datum Translator::functionValue(uint64_t entry, Datum captures) {
  bool isOwned = captures && !captures.layout().isTrivial();
  return emit.compose(
      isOwned ? layouts.function : layouts.borrowedFunction,
      {emit.constant(layouts.entry, entry),
       captures ? captures : emit.constant(layouts.pointer, 0)});
}

const BodyFacts &Translator::factsOf(const Instance &instance) {
  return facts.try_emplace(&instance.body.body(), context, instance.body)
      .first->second;
}

bool Translator::isLibrary(const Module *module) {
  auto [entry, isNew] = libraries.try_emplace(module);
  if (isNew)
    entry->second = module && libraryNameOf(*module);
  return entry->second;
}

const absl::StatusOr<Implementation> &
Translator::resolve(uint64_t entry, TypeId substitutions) {
  auto [found, isNew] = implementations.try_emplace({entry, substitutions});
  if (isNew)
    found->second =
        specializer.resolve(findEntry(entry)->name, argumentsIn(substitutions));
  return found->second;
}

const MemoryLayout &Translator::parametersOf(const Call &type) {
  SmallVector<const MemoryLayout *> parameters{&layouts.pointer};
  for (const Passed &argument : type.arguments)
    parameters.push_back(&layouts.of(argument.type));
  return layouts.recordOf(parameters);
}

/// A routine is made for the type that its callers use, so the sizes of what
/// they pass are checked once, here.
Routine *Translator::routineFor(uint64_t entry, TypeId substitutions,
                                const Call &type) {
  if (!findEntry(entry))
    return nullptr;
  Routine *&routine = routines[{entry, substitutions, &type}];
  if (routine)
    return routine;
  return routine = emit.addRoutine(parametersOf(type), [=, this,
                                                        &type](Datum frame) {
    CallRequest request{&type, {}, {}, substitutions, /*mustInline=*/true};
    for (size_t index = 0; index < type.arguments.size(); ++index)
      request.arguments.push_back(emit.part(frame, index + 1));
    auto leave = [this](Code code, TypeId given) -> Continuation {
      return [=, this](Datum value) {
        emit.leave(code,
                   given ? emit.retype(value, layouts.of(given)) : emit.unit());
      };
    };
    request.exits = {leave(Code::Return, type.result),
                     type.throws() ? leave(Code::Throw, type.error) : nullptr};
    cursor = {};
    call(functionValue(entry, emit.part(frame, 0)), std::move(request));
  });
}

/// For a function that the machine calls by itself, with one reference.
Routine *Translator::routineFor(const Implementation &function) {
  const Function &symbol = function.function.item;
  const Call *type = specializer.callOf(symbol.type, function.function.module,
                                        function.arguments);
  if (!type || parametersOf(*type).size != 2 * wordSize || type->throws())
    return nullptr;
  return routineFor(entryOf({FunctionName::Kind::Symbol, symbol.name,
                             type->callee, function.function.module}),
                    context.getList(function.arguments), *type);
}

void Translator::translateReference(const Op &op) {
  std::optional<FunctionName> name =
      specializer.nameOf(*cursor.scope->instance, op);
  if (!name)
    return define(op, refuseInstruction(op));
  if (op.opcode() != Opcode::ClassMethod)
    return define(op, functionValue(entryOf(*name)));
  Datum self = operand(op);
  bool isStatic = self.layout().is(MemoryLayout::Kind::Metatype);
  Datum entry = emit.act(layouts.entry, self,
                         [this, isStatic, name = *name,
                          entry = uint64_t()](Invocation call) mutable {
                           TypeId type =
                               isStatic
                                   ? metatypes.typeOf(call.word(0))
                                   : call.machine.dynamicTypeOf(call.word(0));
                           if (std::exchange(name.self, type) != type || !entry)
                             entry = entryOf(name);
                           call.result().write(entry);
                         });
  define(op, emit.compose(layouts.borrowedFunction,
                          {entry, emit.constant(layouts.pointer, 0)}));
}

void Translator::translateApply(const Op &op) {
  if (!op.call || op.operands.empty() || op.call->isAsync)
    return define(op, op.call && op.call->isAsync
                          ? emit.refuse("cannot run 'async' code")
                          : refuseInstruction(op));
  Datum function = operand(op);
  CallRequest request{op.call,
                      valuesOf(op.operands.drop_front()),
                      {},
                      body().resolve(body().phraseOf(op).substitutions())};
  auto finish = [&](const auto &next, TypeId type) -> Continuation {
    return [=, this,
            isConsumed = op.call->closure == Closure::Owned](Datum value) {
      if (isConsumed)
        emit.release(function);
      next(type ? emit.retype(value, layouts.of(type)) : value);
    };
  };
  if (op.is(OpKind::Apply)) {
    request.exits = {finish(afterwards(op), op.call->result)};
  } else if (op.is(OpKind::TryApply)) {
    request.exits = {finish(edge(0, /*isDecided=*/false), op.call->result),
                     finish(edge(1, /*isDecided=*/false), op.call->error)};
  } else {
    request.exits.onYield = [this, at = cursor, startVersion = versionMaker(),
                             &op](ArrayRef<Datum> yields, Resumption resume,
                                  bool isRepeated) {
      cursor = at;
      if (isRepeated)
        startVersion(*at.scope->instance);
      if (yields.size() != op.call->yields.size())
        emit.refuseIllFormed(
            "a coroutine yields other values than its type says");
      for (auto [index, value, passed] :
           llvm::enumerate(yields.take_front(op.call->yields.size()),
                           ArrayRef(op.call->yields).take_front(yields.size())))
        define(op, emit.retype(value, layouts.of(passed.type)), index);
      // The token, and the address of the callee's frame if there is a result
      // for it.
      for (unsigned index = yields.size(); index < op.numResults(); ++index)
        define(op, emit.constant(layouts.word, resumptions.size()), index);
      resumptions.push_back(std::move(resume));
    };
  }

  if (!hasDynamicSelf(context, request.substitutions))
    return call(function, std::move(request));
  request.exits = joined(std::move(request.exits));
  chooseType(dynamicSelf(),
             [this, at = cursor, function, request](TypeId self) {
               cursor = at;
               CallRequest concrete = request;
               concrete.substitutions =
                   replaceDynamicSelf(context, request.substitutions, self);
               call(function, std::move(concrete));
             });
}

void Translator::endApply(const Op &op) {
  const Op *begin = body().definitionOf(op.operand(0));
  std::optional<uint64_t> token = operand(op).asConstant();
  if (!begin || !begin->is(OpKind::BeginApply) || !begin->call ||
      op.operand(0).value != begin->result(begin->call->yields.size()) ||
      !token || !emit.isOpen()) {
    emit.refuseIllFormed("what is resumed is no coroutine");
    return;
  }
  resumptions[*token](op.opcode() == Opcode::AbortApply, afterwards(op));
}

static bool isPassedIn(const Passed &argument) {
  using enum Modifier;
  return llvm::is_contained({In, InConstant, InGuaranteed},
                            argument.convention);
}

/// A closure on the stack borrows what it captures. Any other owns it, and so
/// takes an indirect value out of its address.
void Translator::partialApply(const Op &op) {
  if (!op.call || op.operands.empty() ||
      op.operands.size() - 1 > op.call->numParameters)
    return define(op, refuseInstruction(op));
  bool isOnStack = op.has(Flag::OnStack);
  Data captures = valuesOf(op.operands);
  for (auto [value, passed] :
       llvm::zip(llvm::reverse(llvm::drop_begin(captures)),
                 llvm::reverse(op.call->arguments)))
    value = isPassedIn(passed) && !isOnStack
                ? emit.load(value, layouts.of(rules.pointeeOf(passed.type)))
                : emit.retype(value, layouts.of(passed.type));
  uint64_t inner = 0;
  if (captures[0].size() == layouts.function.size &&
      emit.part(captures[0], 1).asConstant() == 0)
    inner = emit.part(captures[0], 0).asConstant().value_or(0);
  if (inner)
    captures[0] = emit.unit();

  TypeId substitutions = body().resolve(body().phraseOf(op).substitutions());
  Datum contents = emit.record(captures);
  auto [entry, isNew] = closureEntries.try_emplace(
      {op.call, substitutions, inner, &contents.layout(), isOnStack},
      firstEntry + entries.size());
  if (isNew)
    entries.push_back(
        {{}, op.call, substitutions, inner, &contents.layout(), isOnStack});
  uint64_t closure = entry->second;
  define(op, functionValue(closure, !contents.size() ? Datum()
                                    : isOnStack      ? emit.spill(contents)
                                                     : box(contents)));
}

void Translator::callClosure(const Entry &closure, Datum captures,
                             CallRequest request) {
  const MemoryLayout &layout = *closure.context;
  Datum contents = emit.load(captures, layout);
  for (uint32_t index = 1; index < layout.numParts(); ++index) {
    const Passed &passed =
        closure.inner->arguments.end()[int(index) - int(layout.numParts())];
    Datum value = emit.part(contents, index);
    if (isPassedIn(passed) && !closure.isOnStack)
      value = emit.displace(captures, layout.part(index).offset);
    // The callee consumes a copy.
    if (passed.isOwned()) {
      if (isPassedIn(passed))
        value = emit.load(value, layouts.of(rules.pointeeOf(passed.type)));
      emit.retain(value);
      if (isPassedIn(passed))
        value = emit.spill(value);
    }
    request.arguments.push_back(value);
  }
  request.type = closure.inner;
  request.substitutions = closure.substitutions;
  call(closure.innerEntry ? functionValue(closure.innerEntry)
                          : emit.part(contents, 0),
       std::move(request));
}

void Translator::call(Datum function, CallRequest request) {
  if (request.arguments.size() != request.type->arguments.size())
    emit.refuseIllFormed(
        "a function is called with other arguments than it takes");
  // A differentiable function is called as its original.
  function = emit.slice(function, 0, layouts.borrowedFunction);
  if (!emit.isOpen())
    return;
  Datum captures = emit.part(function, 1);
  std::optional<uint64_t> known = emit.part(function, 0).asConstant();
  if (!known && !request.type->isCoroutine)
    return callRoutine(function, request);
  if (!known) {
    request.exits = joined(std::move(request.exits));
    return emit.choose(emit.part(function, 0),
                       [this, at = cursor, captures, request](uint64_t entry) {
                         cursor = at;
                         call(functionValue(entry, captures), request);
                       });
  }

  const Entry *entry = findEntry(*known);
  if (!entry) {
    emit.refuse("it calls an unknown value");
    return;
  }
  if (entry->host)
    return callHost(*entry, captures, request);
  if (entry->inner) {
    if (++request.numClosures <= limits::valueDepth)
      callClosure(*entry, captures, std::move(request));
    else if (request.type->isCoroutine)
      emit.refuse("closures are nested too deeply");
    else
      callRoutine(function, request);
    return;
  }
  const absl::StatusOr<Implementation> &implementation =
      resolve(*known, request.substitutions);
  if (implementation.ok())
    callImplementation(*implementation, function, std::move(request));
  else if (entry->name.kind != FunctionName::Kind::Requirement ||
           context[entry->name.name] != "BinaryInteger.init!allocator" ||
           !convertInteger(request))
    emit.fail(implementation.status());
}

uint64_t Translator::addHostFunction(HostFunction function) {
  entries.push_back({.host = std::move(function)});
  return firstEntry + entries.size() - 1;
}

void Translator::callHost(const Entry &function, Datum captures,
                          const CallRequest &request) {
  const Call &type = *request.type;
  Data frame{captures};
  frame.append(request.arguments);
  Datum result =
      emit.act(layouts.of(type.result), emit.compose(parametersOf(type), frame),
               [&function, &type](Invocation call) {
                 function.host(type, call[0], call.result());
               });
  if (request.exits.onReturn)
    request.exits.onReturn(result);
  else
    emit.refuseIllFormed("what is begun is no coroutine");
}

void Translator::callSymbol(const FunctionRef &function, const Module *module,
                            CallRequest request) {
  call(functionValue(entryOf(
           {FunctionName::Kind::Symbol, function.name, function.type, module})),
       std::move(request));
}

void Translator::callRoutine(Datum function, const CallRequest &request) {
  const Call &type = *request.type;
  Data frame{emit.part(function, 1)};
  frame.append(request.arguments);
  Continuation onThrow = request.exits.onThrow;
  if (!onThrow && type.throws())
    onThrow = [this](Datum) {
      emit.fail(absl::AbortedError("an error is thrown where none may be"));
    };
  Datum result = emit.call(
      emit.part(function, 0), emit.compose(parametersOf(type), frame),
      [this, &type, substitutions = request.substitutions](uint64_t entry) {
        return routineFor(entry, substitutions, type);
      },
      layouts.of(type.result),
      type.error ? layouts.of(type.error) : layouts.unit,
      type.throws() ? onThrow : nullptr);
  if (request.exits.onReturn)
    request.exits.onReturn(result);
  else
    emit.refuseIllFormed("what is begun is no coroutine");
}

bool Translator::shouldInline(const Instance &instance,
                              const CallRequest &request) {
  constexpr unsigned maxDepth = 24, maxInlined = 1 << 15, maxProgramSize = 24,
                     maxLibrarySize = 96;
  const BodyFacts &facts = factsOf(instance);
  const Activation *caller = cursor.scope ? cursor.scope->activation : nullptr;
  if (request.mustInline || request.type->isCoroutine)
    return true;
  if (facts.loopHeaders.any() ||
      facts.size >
          (isLibrary(instance.module) ? maxLibrarySize : maxProgramSize) ||
      emit.numInlined > maxInlined || (caller && caller->depth >= maxDepth))
    return false;
  while (caller && caller->body != &instance.body.body())
    caller = caller->caller;
  return !caller;
}

void Translator::callImplementation(const Implementation &implementation,
                                    Datum function, CallRequest request) {
  const Provided<Function> &callee = implementation.function;
  if (!callee->body)
    return callExternal(implementation, std::move(request));
  if (implementation.specializedType)
    return callSpecialization(implementation, std::move(request));
  absl::StatusOr<const Instance *> instance = specializer.instantiate(
      callee.item, callee.module, implementation.arguments);
  if (instance.ok() && cursor.scope &&
      cursor.scope->activation->depth > limits::valueDepth)
    instance = absl::ResourceExhaustedError("coroutines are nested too deeply");
  if (!instance.ok()) {
    emit.fail(instance.status());
  } else if (shouldInline(**instance, request)) {
    if (isNonVarying(callee.item))
      freezeResults(request);
    emit.numInlined += 1 + factsOf(**instance).size;
    activate(**instance, request.arguments, std::move(request.exits));
  } else {
    callRoutine(function, request);
  }
}

/// Passes by address what a call of a specialization passes directly.
void Translator::callSpecialization(const Implementation &generic,
                                    CallRequest request) {
  const Provided<Function> &callee = generic.function;
  const Call *type =
      specializer.callOf(callee->type, callee.module, generic.arguments);
  const Call &own = *request.type;
  size_t numIndirect = type ? type->arguments.size() - type->numParameters : 0,
         numGiven = own.arguments.size() - own.numParameters;
  bool returnsDirectly = numIndirect == 1 && !numGiven &&
                         type->results.empty() && !type->hasIndirectError &&
                         request.exits.onReturn;
  if (!type || type->yields.size() != own.yields.size() ||
      type->numParameters != own.numParameters ||
      (numIndirect != numGiven && !returnsDirectly)) {
    emit.refuse("a specialization of " + quoteSymbol(context[callee->name]) +
                " has no body");
    return;
  }
  if (returnsDirectly) {
    const MemoryLayout &layout = layouts.of(own.result);
    Datum address = emit.addLocal(layout);
    request.arguments.insert(request.arguments.begin(), address);
    request.exits.onReturn = [this, next = request.exits.onReturn, address,
                              &layout](Datum) {
      Datum result = emit.load(address, layout);
      emit.endLocal(address);
      next(result);
    };
  }
  for (auto [value, wanted, given] :
       llvm::zip(llvm::reverse(request.arguments),
                 llvm::reverse(type->arguments), llvm::reverse(own.arguments)))
    if (rules.isAddress(wanted.type) && !rules.isAddress(given.type))
      value = emit.spill(value);
  if (request.exits.onYield)
    request.exits.onYield = [this, next = request.exits.onYield, type,
                             &own](ArrayRef<Datum> given, Resumption resume,
                                   bool isRepeated) {
      Data yields(given);
      for (auto [value, offered, wanted] :
           llvm::zip(yields, type->yields, own.yields))
        if (rules.isAddress(offered.type) && !rules.isAddress(wanted.type))
          value = emit.load(value, layouts.of(wanted.type));
      next(yields, std::move(resume), isRepeated);
    };
  request.type = type;
  request.substitutions = context.getList(generic.arguments);
  callSymbol({callee->name, type->callee}, callee.module, std::move(request));
}
