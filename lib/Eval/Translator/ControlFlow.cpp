// Blocks, terminators, and the scopes in which they are translated.

#include "Translator.h"

using namespace witness;
using namespace witness::eval;

template <typename T>
static llvm::MutableArrayRef<T> makeArray(llvm::BumpPtrAllocator &arena,
                                          size_t size) {
  T *elements = arena.Allocate<T>(size);
  std::uninitialized_value_construct_n(elements, size);
  return {elements, size};
}

Translator::Scope *Translator::addScope(const Instance &instance, Exits exits) {
  const Activation *caller = cursor.scope ? cursor.scope->activation : nullptr;
  Activation &activation = activations.emplace_back(
      Activation{std::move(exits), caller, &instance.body.body(), emit.origin,
                 caller ? caller->depth + 1 : 0, isLibrary(instance.module)});
  return new (emit.arena)
      Scope{&activation, &instance, &factsOf(instance),
            makeArray<Datum>(emit.arena, instance.body.numValues()),
            makeArray<BlockState>(emit.arena, instance.body.numBlocks())};
}

Translator::Scope *Translator::copyScope(const Scope &scope) {
  assert(!scope.reunion &&
         "a version that ends holds only such, and no terminator");
  auto *copy = new (emit.arena) Scope(scope);
  copy->values = makeArray<Datum>(emit.arena, scope.values.size());
  copy->blocks = makeArray<BlockState>(emit.arena, scope.blocks.size());
  llvm::copy(scope.values, copy->values.begin());
  llvm::copy(scope.blocks, copy->blocks.begin());
  return copy;
}

void Translator::activate(const Instance &instance, ArrayRef<Datum> arguments,
                          Exits exits) {
  Scope *scope = addScope(instance, std::move(exits));
  if (!instance.body.numBlocks() ||
      !instance.body.cfg().predecessors(BlockId(0)).empty()) {
    emit.refuseIllFormed("a function has no entry block of its own");
    return;
  }
  if (!scope->activation->isLibrary)
    emit.add(Code::Mark, 0, Register(instance.name().index));
  enter(scope, BlockId(0), ++numRegions, arguments);
}

void Translator::enter(Scope *scope, BlockId block, uint32_t region,
                       ArrayRef<Datum> arguments) {
  const Block &range = scope->body()[block];
  if (arguments.size() != range.numArguments) {
    emit.refuseIllFormed("a block is given other arguments than it takes");
    return;
  }
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    ValueId id = range.argument(index);
    scope->values[id.index] =
        emit.retype(argument, layouts.of(scope->body().typeOf(id)));
  }
  scope->blocks[block.index].region = region;
  cursor = {scope, block, range.firstInstruction};
}

/// A block is translated where an edge leads to it, if no other edge can: there
/// is none, or the translator has decided all jumps since the block's
/// dominator. What is known of values then stays known.
std::function<void(ArrayRef<Datum>)> Translator::edge(size_t n,
                                                      bool isDecided) {
  return [this, from = cursor, n, isDecided](ArrayRef<Datum> given) {
    const TypedBody &body = from.scope->body();
    const BodyFacts &facts = *from.scope->facts;
    ArrayRef<Edge> edges = body.cfg().successors(from.block);
    if (n >= edges.size())
      emit.refuseIllFormed("a terminator lacks a successor");
    if (!emit.isOpen())
      return;
    BlockId to = edges[n].to;
    // Only `br` and `cond_br` must pass just what a block takes.
    if (!edges[n].numArguments && !body[to].numArguments)
      given = {};

    // A way that ends in a trap meets no other.
    bool isOnlyWay =
        isDecided || (!facts.doomed[to.index] &&
                      llvm::count_if(edges, [&](const Edge &other) {
                        return !facts.doomed[other.to.index];
                      }) == 1);
    uint32_t region =
        isOnlyWay ? from.scope->blocks[from.block.index].region : ++numRegions;
    Scope *scope = from.scope;
    while (scope->base &&
           (to == scope->root || !body.dominators().dominates(scope->root, to)))
      scope = scope->base;
    if (scope == from.scope &&
        (body.cfg().predecessors(to).size() == 1 ||
         (region ==
              scope->blocks[body.dominators().immediateDominator(to).index]
                  .region &&
          !facts.loopHeaders[to.index] && !facts.doomed[to.index] &&
          !facts.isIrreducible)))
      return enter(scope, to, region, given);

    Join *join = scope->blocks[to.index].join;
    if (!join) {
      SmallVector<const MemoryLayout *> parameters;
      for (uint32_t index = 0; index < body[to].numArguments; ++index)
        parameters.push_back(
            &layouts.of(scope->body().typeOf(body[to].argument(index))));
      join =
          emit.addJoin(parameters, [this, scope, to](ArrayRef<Datum> values) {
            enter(scope, to, ++numRegions, values);
          });
      if (emit.isOpen())
        scope->blocks[to.index].join = join;
    }
    emit.jump(*join, given);
  };
}

Continuation Translator::afterwards(const Op &op) {
  return [this, at = cursor, &op](Datum result) {
    cursor = at;
    define(op, result);
  };
}

std::function<void(const Instance &)> Translator::versionMaker() {
  return [this, at = cursor,
          reunion = new (emit.arena) Join *()](const Instance &instance) {
    Scope *version = nullptr;
    if (uint32_t end = at.scope->facts->endsOfScopes.lookup(at.position - 1)) {
      ArrayRef<Op> ops = instance.body.ops();
      version = new (emit.arena) Scope(*at.scope);
      version->start = at.position - 1;
      version->end = end;
      version->firstValue = ops[version->start].source->firstResult;
      version->values = makeArray<Datum>(
          emit.arena, ops[end - 1].source->firstResult +
                          ops[end - 1].numResults() - version->firstValue);
      version->reunion = reunion;
    } else {
      version = copyScope(*at.scope);
      version->root = at.block;
      version->blocks[at.block.index].region = ++numRegions;
    }
    version->instance = &instance;
    version->base = at.scope;
    cursor = {version, at.block, at.position};
  };
}

/// Passes the values that are still needed to the version's base.
void Translator::endVersion() {
  Scope &version = *cursor.scope;
  SmallVector<ValueId> live;
  SmallVector<const MemoryLayout *> parameters;
  Data arguments;
  for (auto [offset, value] : llvm::enumerate(version.values)) {
    ValueId id(version.firstValue + offset);
    if (llvm::none_of(body().uses(id), [&](const Use &use) {
          return body().indexOf(*use.op) - version.start >=
                 version.end - version.start;
        }))
      continue;
    live.push_back(id);
    parameters.push_back(
        &arguments.emplace_back(value ? value : emit.unit()).layout());
  }
  if (!*version.reunion)
    *version.reunion = emit.addJoin(
        parameters,
        [this, live, at = Cursor{version.base, cursor.block, cursor.position}](
            ArrayRef<Datum> values) {
          for (auto [id, value] : llvm::zip(live, values))
            (*at.scope)[id] = value;
          cursor = at;
        });
  emit.jump(**version.reunion, arguments);
}

Continuation Translator::joined(Continuation next) {
  if (!next)
    return next;
  return [this, next, join = std::make_shared<Join *>()](Datum value) {
    if (!emit.isOpen())
      return;
    if (!*join)
      *join = emit.addJoin(&value.layout(),
                           [next](ArrayRef<Datum> values) { next(values[0]); });
    emit.jump(**join, value);
  };
}

/// A yield cannot be joined, since each is resumed in its own way.
Exits Translator::joined(Exits exits) {
  Exits result{joined(std::move(exits.onReturn)),
               joined(std::move(exits.onThrow))};
  if (exits.onYield)
    result.onYield = [next = std::move(exits.onYield)](
                         ArrayRef<Datum> values, Resumption resume, bool) {
      next(values, std::move(resume), /*isRepeated=*/true);
    };
  return result;
}

const Exits &Translator::exits() {
  Activation &activation = *cursor.scope->activation;
  const BodyFacts &facts = *cursor.scope->facts;
  if ((cursor.scope->base || facts.hasRepeatedExit || facts.numYields > 1) &&
      !std::exchange(activation.isJoined, true))
    activation.exits = joined(std::move(activation.exits));
  return activation.exits;
}

void Translator::branchOn(Datum condition, ArrayRef<Datum> ifTrue,
                          ArrayRef<Datum> ifFalse) {
  bool isDecided = condition.asConstant().has_value();
  emit.branch(
      condition,
      [next = edge(0, isDecided), values = Data(ifTrue)] { next(values); },
      [next = edge(1, isDecided), values = Data(ifFalse)] { next(values); });
}

void Translator::switchOnEnum(const Op &op) {
  const MemoryLayout &layout = enumOf(op);
  bool isAddress = op.opcode() == Opcode::SwitchEnumAddr;
  Datum subject = operand(op), tag = tagOf(subject, isAddress, layout);
  if (!emit.isOpen())
    return;
  ArrayRef<Case> cases = body().casesOf(op);
  std::optional<uint64_t> known = tag.asConstant();

  std::vector<uint32_t> edgeOfCase(layout.fields.size(), cases.size());
  for (auto [n, written] : llvm::enumerate(cases))
    if (written.index < edgeOfCase.size())
      edgeOfCase[written.index] = n;
  auto follow = [&](uint32_t n) -> Sequel {
    return [this, next = edge(n, known.has_value()), subject, isAddress,
            index = n < cases.size() ? cases[n].index : Op::unresolved] {
      if (isAddress)
        return next({});
      next(index == Op::unresolved ? subject : emit.part(subject, index));
    };
  };
  Sequel invalid = [this] {
    emit.refuseIllFormed("an enum has none of its cases");
  };
  if (known) {
    std::optional<uint32_t> index = layout.tag.caseOf(*known);
    return index ? follow(edgeOfCase[*index])() : invalid();
  }

  SmallVector<Label *> labelOfEdge(cases.size() + 1), labels;
  auto labelOf = [&](uint32_t index) {
    Label *&label = labelOfEdge[edgeOfCase[index]];
    return label ? label : label = emit.fork(follow(edgeOfCase[index]));
  };
  for (uint32_t index : layout.tag.cases)
    labels.push_back(labelOf(index));
  labels.push_back(layout.tag.otherwise ? labelOf(*layout.tag.otherwise)
                                        : emit.fork(invalid));
  emit.switchOn(tag, layout.tag.first, labels);
}

/// Tries the cases from the `n`th on.
void Translator::switchOnValue(const Op &op, size_t n) {
  if (n + 1 >= op.operands.size())
    return edge(n, /*isDecided=*/false)({});
  Datum isEqual =
      computeInteger(Builtin::CmpEQ, operand(op), operand(op, n + 1));
  // Forks take no stack, however many cases there are.
  emit.switchOn(
      isEqual, 0,
      {emit.fork([this, at = cursor, &op, n] {
         cursor = at;
         switchOnValue(op, n + 1);
       }),
       emit.fork([next = edge(n, /*isDecided=*/false)] { next({}); })});
}

/// Each `end_apply` gets a copy of the rest of the coroutine.
void Translator::yield(const Op &op) {
  const Exits &ways = exits();
  if (!ways.onYield) {
    emit.refuseIllFormed("a function yields where it cannot");
    return;
  }
  ways.onYield(
      valuesOf(op.operands),
      [this, at = cursor](bool isAborted, Continuation next) {
        Scope *rest = copyScope(*at.scope);
        rest->base = nullptr;
        rest->activation = &activations.emplace_back(*rest->activation);
        rest->activation->exits = {std::move(next)};
        rest->activation->isJoined = false;
        for (BlockState &block : rest->blocks)
          block.join = nullptr;
        cursor = {rest, at.block, at.position};
        edge(isAborted, /*isDecided=*/true)({});
      },
      /*isRepeated=*/false);
}

void Translator::translateTerminator(const Op &op) {
  auto argumentsOf = [&](size_t n) {
    ArrayRef<Edge> edges = body().cfg().successors(op.block);
    return n < edges.size() ? valuesOf(body().argumentsOf(edges[n])) : Data();
  };
  auto leave = [&](const Continuation &next, StringRef otherwise) {
    Datum value = op.operands.empty() ? emit.unit() : operand(op);
    if (next)
      next(value);
    else
      emit.fail(absl::AbortedError(otherwise.str()));
  };
  switch (op.kind) {
  case OpKind::Branch:
    return edge(0, /*isDecided=*/true)(argumentsOf(0));
  case OpKind::CondBranch:
    return branchOn(operand(op), argumentsOf(0), argumentsOf(1));
  case OpKind::SwitchEnum:
    return switchOnEnum(op);
  case OpKind::SwitchValue:
    return switchOnValue(op, 0);
  case OpKind::TryApply:
    return translateApply(op);
  case OpKind::Yield:
    return yield(op);
  case OpKind::Return:
  case OpKind::Unwind:
    return leave(exits().onReturn, "a coroutine ends before it yields");
  case OpKind::Throw:
    return leave(exits().onThrow, "an error is thrown where none may be");
  case OpKind::Unreachable:
    emit.fail(absl::AbortedError("it reaches a fatal error"));
    return;
  default:
    if (op.opcode() == Opcode::CheckedCastBr ||
        op.opcode() == Opcode::CheckedCastAddrBr)
      translateCast(op);
    else
      refuseInstruction(op);
  }
}
