// Splits a call whose callee depends on a dynamic type into one for each type
// that the program has. The call itself stays, for any other type.

#include "witness/Optimize/Optimizer.h"
#include "witness/Transform/Metatypes.h"

using namespace witness;
using namespace witness::opt;

static constexpr size_t maxCandidates = 32;

/// Those without generic parameters.
static void addDeclared(Context &context, ArrayRef<Declaration> declarations,
                        TypeId parent, SmallVectorImpl<TypeId> &found) {
  for (const Declaration &declaration : declarations) {
    if (!declaration.hasMembers() ||
        declaration.kind == DeclarationKind::Protocol || declaration.parameters)
      continue;
    TypeId type = declaration.kind == DeclarationKind::Extension
                      ? declaration.type
                  : parent ? context.getMember(parent, declaration.name)
                           : context.getNamed(declaration.name);
    if (type && (declaration.kind != DeclarationKind::Extension ||
                 declaration.inherited))
      found.push_back(type);
    if (type)
      addDeclared(context, declaration.members, type, found);
  }
}

/// The types that conform to a protocol or inherit from a class.
SmallVector<TypeId> Optimizer::candidatesFor(TypeId bound) {
  if (!declaredTypes) {
    declaredTypes.emplace();
    for (const Module *module : specializer.program.modules()) {
      SmallVector<TypeId> own;
      if (!libraryNameOf(*module))
        addDeclared(context, module->declarations(), {}, own);
      for (TypeId written : own)
        if (TypeId type = specializer.resolveWritten(written, module);
            types.rules.aggregateOf(type) && !context[type].has(HasOpaque))
          declaredTypes->push_back(type);
    }
  }
  SmallVector<TypeId> found;
  for (TypeId type : llvm::concat<const TypeId>(*declaredTypes, madeTypes))
    if (!llvm::is_contained(found, type) &&
        !context[type].has(HasLocalArchetype) &&
        (specializer.isClass(bound)
             ? llvm::is_contained(specializer.ancestryOf(type), bound)
             : specializer.conforms(type, bound) == Verdict::Yes))
      found.push_back(type);
  return found;
}

TypeId opt::openedTypeIn(const Context &context, TypeId type) {
  if (!type || !context[type].has(HasLocalArchetype))
    return {};
  if (context[type].is(TypeKind::Opened))
    return type;
  for (TypeId child : context[type].children())
    if (TypeId opened = openedTypeIn(context, child))
      return opened;
  return {};
}

TypeId opt::closeOpened(Context &context, TypeId type, TypeId opened,
                        TypeId concrete) {
  if (type == opened)
    return concrete;
  return type && context[type].has(HasLocalArchetype)
             ? rewriteChildren(context, type,
                               [&](TypeId child) {
                                 return closeOpened(context, child, opened,
                                                    concrete);
                               })
             : type;
}

/// Tries each of the types in turn, and last makes the call as it was.
static Node *chooseByType(NodeBuilder &builder, const Node &call, Node *subject,
                          ArrayRef<TypeId> candidates,
                          function_ref<Node *(TypeId)> callAs) {
  Node *result = builder.slot(call.type);
  BasicBlock *after = builder.graph.addBlock();
  for (TypeId type : candidates)
    builder.choose(
        builder.add({.kind = NodeKind::HasType,
                     .type = builder.types.flag,
                     .operands = {subject},
                     .substitutions = builder.context.getList(type)}),
        [&] {
          builder.store(builder.reinterpret(callAs(type), call.type), result);
          builder.branch(after);
        });
  Node fallback = call;
  fallback.flags |= IsFallback;
  builder.store(builder.add(fallback), result);
  builder.branch(after);
  builder.block = after;
  return builder.load(result);
}

Node *Optimizer::dispatchOpened(NodeBuilder &builder, const Node &call,
                                TypeId opened) {
  Node *subject = nullptr;
  for (Node *argument : llvm::drop_begin(call.operands))
    if (types.rules.objectTypeOf(argument->type) == opened)
      subject = argument;
  // A copy of the value has the same type.
  Node *callee = stripConversions(call[0]);
  if (callee->is(NodeKind::Function) && !callee->operands.empty())
    subject = (*callee)[0];
  TypeId bound = context[opened][0];
  if (!subject || !bound || !callee->is(NodeKind::Function) ||
      call.call->isCoroutine || context[call.type].has(HasLocalArchetype))
    return nullptr;
  SmallVector<TypeId> candidates = candidatesFor(
      context[bound].is(Modifier::Any) ? context[bound][0] : bound);
  if (candidates.empty() || candidates.size() > maxCandidates)
    return nullptr;
  return chooseByType(builder, call, subject, candidates, [&](TypeId type) {
    FunctionName name = *callee->function;
    name.self = closeOpened(context, name.self, opened, type);
    SmallVector<Node *> arguments;
    for (auto [argument, passed] :
         llvm::zip(llvm::drop_begin(call.operands), call.call->arguments)) {
      TypeId closed = closeOpened(context, argument->type, opened, type);
      arguments.push_back(argument->type == types.addressOf(opened)
                              ? builder.add(NodeKind::Downcast, closed,
                                            argument, 0,
                                            isPassedIn(passed) ? 0 : Mutates)
                              : builder.reinterpret(argument, closed));
    }
    return builder.call(builder.function(name, callee->type), arguments,
                        types.argumentsIn(closeOpened(
                            context, call.substitutions, opened, type)));
  });
}

Node *Optimizer::dispatchMethod(NodeBuilder &builder, const Node &call) {
  Node *method = stripConversions(call[0]), *self = (*method)[0];
  TypeId instance = instanceTypeOf(context, self->type),
         declared = instance ? instance : types.rules.objectTypeOf(self->type);
  const Aggregate *aggregate = types.classOf(declared);
  if (!aggregate || !aggregate->nominal->declaration)
    return nullptr;
  // Of the library's subclasses, only those that are seen to be made are known.
  bool isLibrary = specializer.isFromLibrary(declared);
  SmallVector<TypeId> candidates = candidatesFor(declared);
  if (!isLibrary && !llvm::is_contained(candidates, declared))
    candidates.push_back(declared);
  if (candidates.empty())
    return nullptr;
  absl::flat_hash_map<TypeId, Implementation> targets;
  for (TypeId type : candidates) {
    FunctionName name = *method->function;
    name.self = type;
    absl::StatusOr<Implementation> target =
        specializer.resolve(name, types.argumentsIn(call.substitutions));
    if (!target.ok())
      return nullptr;
    targets[type] = *target;
  }
  auto callAs = [&](TypeId type) {
    Node *callee = builder.function(targets[type].function);
    SmallVector<Node *> arguments(llvm::drop_begin(call.operands));
    ArrayRef<TypeId> substitutions = targets[type].arguments;
    arguments.back() = builder.reinterpret(
        arguments.back(),
        types
            .callOf(callee->type, substitutions.empty()
                                      ? TypeId()
                                      : context.getList(substitutions))
            ->arguments.back()
            .type);
    return builder.call(callee, arguments, substitutions);
  };
  auto split = [&] {
    return call.call->isCoroutine || candidates.size() > maxCandidates
               ? nullptr
               : chooseByType(builder, call, self, candidates, callAs);
  };
  if (isLibrary)
    return split();
  // A subclass that is no candidate still has a table.
  size_t numTables = 0;
  for (const Module *module : specializer.program.modules())
    for (const Table &table :
         libraryNameOf(*module) ? ArrayRef<Table>() : module->tables())
      numTables += table.kind == TableKind::VTable &&
                   llvm::any_of(table.entries, [&](const Table::Entry &entry) {
                     PhraseView phrase = context.view(entry.phrase);
                     return phrase.member() == method->function->name &&
                            phrase.symbol() != targets[declared].function->name;
                   });
  // An override with a narrower result has the entry of another name.
  bool isOverridden =
      numTables || llvm::any_of(candidates, [&](TypeId type) {
        return targets[type].function->name != targets[declared].function->name;
      });
  return isOverridden ||
                 context[aggregate->nominal->declaration->text].contains(
                     "open ")
             ? split()
             : callAs(declared);
}

Node *Optimizer::dispatch(NodeBuilder &builder, Node &call) {
  Node *callee = stripConversions(call[0]);
  TypeId opened = openedTypeIn(context, call.substitutions);
  bool isMethod = callee->is(NodeKind::Function) &&
                  callee->function->kind == FunctionName::Kind::Method &&
                  !callee->function->self;
  if (!opened && !isMethod)
    return nullptr;
  call.flags |= IsDispatched;
  return isMethod ? dispatchMethod(builder, call)
                  : dispatchOpened(builder, call, opened);
}
