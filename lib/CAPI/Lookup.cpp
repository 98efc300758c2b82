// Finding witnesses and functions in C.

#include "Wrap.h"

using namespace witness;
using namespace witness::capi;

static WitnessSymbol describe(const Context &context,
                              const FunctionRef &reference) {
  return {wrap(context, reference.name), wrap(context, reference.type)};
}

static WitnessEntry describe(const Context &context, const Witness &witness,
                             Provider *provider = nullptr) {
  return {describe(context, witness.original),
          describe(context, witness.jvp),
          describe(context, witness.vjp),
          wrap(context, witness.configuration),
          WitnessLinkage(witness.linkage),
          witness.isDefinition,
          witness.isSerialized,
          wrap(provider)};
}

static WitnessFunctionInfo describe(const Context &context,
                                    const Function &function,
                                    Provider *provider = nullptr) {
  return {describe(context, FunctionRef{function.name, function.type}),
          WitnessLinkage(function.linkage), function.body != nullptr,
          wrap(provider)};
}

template <typename IdT, typename Out>
static bool answer(const Module &module, IdT id, Out *found) {
  if (id && found)
    *found = describe(module.context, module[id]);
  return bool(id);
}

template <typename T, typename Out>
static bool answer(const Context &context, const Lookup<T> &lookup, Out *found,
                   WitnessStatus *status) {
  if (!lookup.ok())
    return report(status, lookup.status());
  if (*lookup && found)
    *found = describe(context, (*lookup)->item, (*lookup)->provider);
  return lookup->has_value();
}

size_t witnessModuleNumWitnesses(WitnessModule *module, WitnessStatus *status) {
  return mayRun(status, module) ? module->editor->module.witnesses().size() : 0;
}

WitnessEntry witnessModuleGetWitness(WitnessModule *module, size_t index,
                                     WitnessStatus *status) {
  WitnessEntry entry{};
  if (checkIndex(status, index, witnessModuleNumWitnesses(module, status)))
    answer(module->editor->module, WitnessId(index), &entry);
  return entry;
}

bool witnessModuleFindWitness(WitnessModule *module, const char *original,
                              WitnessConfiguration configuration,
                              WitnessEntry *found, WitnessStatus *status) {
  if (!mayRun(status, module, original))
    return false;
  Builder &b = *module->editor;
  WitnessKey key = b.key(original, unwrap(b.context, configuration));
  if (!b.checkConfiguration(key.configuration))
    return report(status, b.takeStatus());
  return answer(b.module, b.module.findWitness(key), found);
}

size_t witnessModuleNumFunctions(WitnessModule *module, WitnessStatus *status) {
  return mayRun(status, module) ? module->editor->module.functions().size() : 0;
}

WitnessFunctionInfo witnessModuleGetFunction(WitnessModule *module,
                                             size_t index,
                                             WitnessStatus *status) {
  WitnessFunctionInfo info{};
  if (checkIndex(status, index, witnessModuleNumFunctions(module, status)))
    answer(module->editor->module, FunctionId(index), &info);
  return info;
}

bool witnessModuleFindFunction(WitnessModule *module, const char *name,
                               WitnessFunctionInfo *found,
                               WitnessStatus *status) {
  if (!mayRun(status, module, name))
    return false;
  const Module &m = module->editor->module;
  return answer(m, m.findFunction(m.context.getName(name)), found);
}

WitnessSearchPath *witnessSearchPathCreate(WitnessContext *context,
                                           WitnessStatus *status) {
  if (!mayRun(status, context))
    return nullptr;
  auto *searchPath = new WitnessSearchPath{context, nullptr};
  searchPath->own.emplace(context->context);
  return searchPath;
}

WitnessSearchPath *witnessSearchPathCreateOfImports(WitnessModule *module,
                                                    WitnessStatus *status) {
  return mayRun(status, module) ? new WitnessSearchPath{module->owner, module}
                                : nullptr;
}

void witnessSearchPathDestroy(WitnessSearchPath *searchPath) {
  delete searchPath;
}

void witnessSearchPathAddPath(WitnessSearchPath *searchPath, const char *path,
                              WitnessStatus *status) {
  if (mayRun(status, searchPath, path))
    report(status, unwrap(searchPath).addPath(path));
}

void witnessSearchPathAddModule(WitnessSearchPath *searchPath,
                                WitnessModule *module, WitnessStatus *status) {
  if (mayRun(status, searchPath, module))
    report(status, unwrap(searchPath).add(module->editor->module));
}

static bool
findWitness(WitnessSearchPath *searchPath, const char *original,
            const WitnessConfiguration &configuration, WitnessEntry *found,
            WitnessStatus *status,
            Lookup<Witness> (ModuleSet::*find)(const WitnessKey &)) {
  if (!mayRun(status, searchPath, original))
    return false;
  ModuleSet &modules = unwrap(searchPath);
  Context &context = modules.context;
  return answer(context,
                (modules.*find)({context.getName(original),
                                 unwrap(context, configuration)}),
                found, status);
}

bool witnessSearchPathFindWitness(WitnessSearchPath *searchPath,
                                  const char *original,
                                  WitnessConfiguration configuration,
                                  WitnessEntry *found, WitnessStatus *status) {
  return findWitness(searchPath, original, configuration, found, status,
                     &ModuleSet::findWitness);
}

bool witnessSearchPathFindCovering(WitnessSearchPath *searchPath,
                                   const char *original,
                                   WitnessConfiguration configuration,
                                   WitnessEntry *found, WitnessStatus *status) {
  return findWitness(searchPath, original, configuration, found, status,
                     &ModuleSet::findCovering);
}

bool witnessSearchPathFindFunction(WitnessSearchPath *searchPath,
                                   const char *name, WitnessFunctionInfo *found,
                                   WitnessStatus *status) {
  if (!mayRun(status, searchPath, name))
    return false;
  ModuleSet &modules = unwrap(searchPath);
  return answer(modules.context, modules.findFunction(name), found, status);
}

WitnessString witnessProviderFile(WitnessProvider *provider,
                                  WitnessStatus *status) {
  return mayRun(status, provider) ? wrap(unwrap(provider).file)
                                  : WitnessString{};
}

WitnessString witnessProviderModuleName(WitnessProvider *provider,
                                        WitnessStatus *status) {
  if (!mayRun(status, provider))
    return {};
  return wrap(unwrap(provider).context, unwrap(provider).swiftModule());
}
