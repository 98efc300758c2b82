// Names the routines that are reached, and lowers them in turn.

#include "FunctionLowering.h"

using namespace witness;
using namespace witness::lower;

static SmallVector<const Module *> withImports(const Module &module,
                                               const LowerOptions &options) {
  SmallVector<const Module *> modules{&module};
  llvm::append_range(modules, options.imports);
  return modules;
}

ModuleLowering::ModuleLowering(const Module &module, Diagnostics &diagnostics,
                               const LowerOptions &options)
    : module(module), diagnostics(diagnostics),
      modules(context, withImports(module, options)),
      program(modules, options.toolchain),
      specializer(program, options.hasSources) {
  specializer.hasWholeLibrary = !program.usesPrelude();
}

// sil_scope 4 { loc "Model.swift":12:6 parent @function : $Type }
static std::string sourceOf(const Module &module, NameId function) {
  for (const Table &table : module.tables())
    if (PhraseView scope = module.context.view(table.header);
        table.kind == TableKind::Scope && scope.symbol() == function &&
        scope.string() && scope.number(1).value_or(0))
      return llvm::formatv(" ({0}:{1}:{2})",
                           unescapeString(module.context[scope.string()]),
                           *scope.number(1), scope.number(2).value_or(0));
  return "";
}

void ModuleLowering::report(const Twine &subject, const Twine &reason) {
  Location own = place.origin.location();
  diagnostics.report(
      Diag::CannotLower, own ? own : place.function.location, subject.str(),
      reason.str() + (own ? opt::sourceOf(place.origin, context)
                          : sourceOf(module, place.function.name)));
}

std::string ModuleLowering::claim(const Twine &symbol, Location location) {
  std::string name = globalName(symbol);
  if (!claimed.insert(name).second)
    diagnostics.report(Diag::CannotLower, location, "this",
                       "'" + symbol.str() + "' is already a symbol");
  return name;
}

const MemoryLayout &ModuleLowering::layoutOf(TypeId type) {
  // Only an object can be a value of an opened type.
  return type && context[type].is(TypeKind::Opened) ? layouts.reference
                                                    : layouts.of(type);
}

NativeSignature ModuleLowering::signatureOf(const Call &type) {
  NativeSignature signature{.result = &layoutOf(type.result),
                            .hasContext = type.closure != Closure::None};
  if (type.throws())
    signature.error = type.error ? &layoutOf(type.error) : &layouts.unit;
  for (const Passed &argument : type.arguments)
    signature.arguments.push_back(&layoutOf(argument.type));
  return signature;
}

/// Swift 6.3 mangles the symbols of C's functions, and gives their names apart.
StringRef ModuleLowering::linkNameOf(const Symbol &symbol) const {
  NameId name = context.view(symbol.attributes).stringOf(Flag::AsmName);
  return context[name ? name : symbol.name];
}

bool ModuleLowering::isOwn(const opt::Routine &routine) const {
  const Implementation &implementation = routine.implementation;
  return implementation.function.module == &module &&
         implementation.arguments.empty();
}

Word ModuleLowering::reach(const opt::Routine &routine) {
  assert(routine.graph && "it has a body");
  auto [entry, isNew] = symbols.try_emplace(&routine);
  if (isNew) {
    const Function &function = routine.implementation.function.item;
    // Types may be too long to spell out.
    std::string suffix =
        isOwn(routine) ? "" : ".instance" + std::to_string(symbols.size());
    entry->second = Word::pointer(claim(
        nativePrefix + context[function.name] + suffix, function.location));
    pending.push_back({&routine, routine.isLibrary ? place : Place{function}});
  }
  return entry->second;
}

const opt::Routine *ModuleLowering::reachRoot(const Function &function) {
  place = {function};
  if (countGenericParameters(context, function.type)) {
    report("this function", "it is generic");
    return nullptr;
  }
  const opt::Routine &routine = optimizer.routineOf({{function, &module}});
  if (!routine.graph) {
    place.moveTo(routine.obstacleOrigin);
    report("this function", routine.obstacle);
    return nullptr;
  }
  reach(routine);
  return &routine;
}

void ModuleLowering::lowerReached() {
  // A function may bring new types to a dispatcher, and that new functions.
  for (bool isGrowing = true; isGrowing && !diagnostics.isFull();) {
    for (; !pending.empty() && !diagnostics.isFull(); pending.pop_front()) {
      const opt::Routine &routine = *pending.front().routine;
      place = pending.front().place;
      if (writer.size() > limits::loweredSize || specializer.isFull())
        return report("this module", "its LLVM IR would be too large");
      FunctionLowering(*this, routine)
          .run(isOwn(routine) ? linkageOf(routine.implementation.function.item)
                              : "internal ",
               reach(routine));
    }
    isGrowing = false;
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
    for (size_t index = 0; index < dispatchers.size(); ++index)
      isGrowing |= extend(dispatchers[index]);
  }
  for (const Dispatcher &dispatcher : dispatchers)
    finish(dispatcher);
  defineWrapperTest();
}
