// Modules in C.

#include "Wrap.h"
#include "witness/Harness/RoundTrip.h"

using namespace witness;
using namespace witness::capi;

static_assert(WitnessLinkagePrivateExternal == int(lastLinkage) &&
              WitnessBinary == int(Format::Binary) &&
              WitnessAddressOnly == int(Layout::AddressOnly));

static WitnessModule *
adopt(WitnessContext *context,
      absl::StatusOr<std::unique_ptr<ModuleEditor>> editor,
      WitnessStatus *status) {
  if (!report(status, editor.ok() ? (*editor)->takeStatus() : editor.status()))
    return nullptr;
  auto *module = new WitnessModule;
  module->owner = context;
  module->editor = std::move(*editor);
  module->Retain();
  return module;
}

template <typename Edit>
static void edit(WitnessModule *module, WitnessStatus *status, Edit run) {
  if (mayRun(status, module))
    report(status, run(*module->editor));
}

WitnessModule *witnessModuleCreate(WitnessContext *context, const char *name,
                                   WitnessStatus *status) {
  if (!mayRun(status, context, name))
    return nullptr;
  return adopt(context, std::make_unique<ModuleEditor>(context->context, name),
               status);
}

WitnessModule *witnessModuleLoad(WitnessContext *context, const char *path,
                                 WitnessStatus *status) {
  if (!mayRun(status, context, path))
    return nullptr;
  return adopt(context, ModuleEditor::load(context->context, path), status);
}

WitnessModule *witnessModuleRead(WitnessContext *context, const char *bytes,
                                 size_t size, WitnessStatus *status) {
  if (!mayRun(status, context, bytes))
    return nullptr;
  return adopt(context, ModuleEditor::read(context->context, {bytes, size}),
               status);
}

void witnessModuleDestroy(WitnessModule *module) {
  if (module)
    module->Release();
}

void witnessModuleWrite(WitnessModule *module, WitnessFormat format,
                        WitnessWriter writer, void *userData,
                        WitnessStatus *status) {
  if (mayRun(status, module, writer))
    writeThrough(writer, userData, [&](raw_ostream &os) {
      report(status, module->editor->write(os, unwrapEnum<Format>(format)));
    });
}

void witnessModuleSave(WitnessModule *module, const char *path,
                       WitnessFormat format, WitnessStatus *status) {
  if (mayRun(status, module, path))
    report(status, module->editor->save(path, unwrapEnum<Format>(format)));
}

void witnessModuleAddImport(WitnessModule *module, const char *name,
                            WitnessStatus *status) {
  edit(module, status, [&](Builder &b) { return b.addImport(unwrap(name)); });
}

namespace {
/// Holds the arrays that a StructSpec borrows.
class StructConverter {
public:
  explicit StructConverter(const Context &context) : context(context) {}

  StructSpec convert(const WitnessStructSpec &spec, unsigned depth = 0) {
    // The builder refuses what is this deep, and so need not see the rest.
    if ((isTooDeep |= depth == limits::declarationDepth))
      return {};
    auto members = [&](const WitnessMemberSpec *first, size_t count) {
      return keep<MemberSpec>(
          convertAll(first, count, [&](const WitnessMemberSpec &member) {
            return MemberSpec{unwrap(member.name), unwrap(context, member.type),
                              member.isNoDerivative};
          }));
    };
    return {
        unwrap(spec.name),
        members(spec.fields, spec.numFields),
        keep<TypeId>(unwrap(context, spec.conformances, spec.numConformances)),
        members(spec.aliases, spec.numAliases),
        keep<StructSpec>(convertAll(spec.nested, spec.numNested,
                                    [&](const WitnessStructSpec &nested) {
                                      return convert(nested, depth + 1);
                                    })),
        spec.numGenericParameters,
        keep<TypeId>(unwrap(context, spec.requirements, spec.numRequirements))};
  }

private:
  template <typename T>
  ArrayRef<T> keep(ArrayRef<T> elements) {
    return elements.empty() ? ArrayRef<T>() : elements.copy(arena);
  }

  const Context &context;
  llvm::BumpPtrAllocator arena;
  bool isTooDeep = false;
};
} // namespace

void witnessModuleAddStruct(WitnessModule *module,
                            const WitnessStructSpec *spec,
                            WitnessStatus *status) {
  if (mayRun(status, spec))
    edit(module, status, [&](Builder &b) {
      return b.addStruct(StructConverter(b.context).convert(*spec));
    });
}

void witnessModuleDeclareFunction(WitnessModule *module, const char *name,
                                  WitnessType type, WitnessLinkage linkage,
                                  WitnessStatus *status) {
  edit(module, status, [&](Builder &b) {
    return b.declareFunction(unwrap(name), unwrap(b.context, type),
                             unwrapEnum<Linkage>(linkage));
  });
}

void witnessModuleRemoveFunctions(WitnessModule *module,
                                  const char *const *names, size_t count,
                                  WitnessStatus *status) {
  edit(module, status,
       [&](Builder &b) { return b.removeFunctions(unwrap(names, count)); });
}

static void putWitness(WitnessModule *module, const WitnessEntrySpec *spec,
                       WitnessStatus *status,
                       absl::Status (Builder::*put)(const WitnessSpec &)) {
  if (mayRun(status, spec))
    edit(module, status, [&](Builder &b) {
      return (b.*put)({unwrap(spec->original),
                       unwrap(b.context, spec->configuration),
                       unwrap(spec->jvp), unwrap(spec->vjp),
                       unwrapEnum<Linkage>(spec->linkage), spec->isSerialized});
    });
}

void witnessModuleDeclareWitness(WitnessModule *module,
                                 const WitnessEntrySpec *spec,
                                 WitnessStatus *status) {
  putWitness(module, spec, status, &Builder::declareWitness);
}

void witnessModuleDefineWitness(WitnessModule *module,
                                const WitnessEntrySpec *spec,
                                WitnessStatus *status) {
  putWitness(module, spec, status, &Builder::defineWitness);
}

WitnessConfiguration witnessModuleDifferentiate(WitnessModule *module,
                                                const char *function,
                                                const uint32_t *parameters,
                                                size_t numParameters,
                                                WitnessStatus *status) {
  if (!mayRun(status, module, function, parameters || !numParameters))
    return {};
  absl::StatusOr<WitnessKey> key = module->editor->differentiate(
      function, ArrayRef(parameters, numParameters));
  return report(status, key.status())
             ? wrap(module->editor->context, key->configuration)
             : WitnessConfiguration{};
}

void witnessModuleDifferentiateWitnesses(WitnessModule *module,
                                         WitnessStatus *status) {
  if (mayRun(status, module))
    report(status, module->editor->differentiateWitnesses());
}

void witnessModuleReplaceWitness(WitnessModule *module,
                                 const WitnessEntrySpec *spec,
                                 WitnessStatus *status) {
  putWitness(module, spec, status, &Builder::replaceWitness);
}

void witnessModuleRemoveWitnesses(WitnessModule *module,
                                  const WitnessEntryKey *keys, size_t count,
                                  WitnessStatus *status) {
  edit(module, status, [&](Builder &b) {
    return b.removeWitnesses(
        convertAll(keys, count, [&](const WitnessEntryKey &key) {
          return b.key(unwrap(key.original),
                       unwrap(b.context, key.configuration));
        }));
  });
}

void witnessModuleImportPath(WitnessModule *module, const char *path,
                             WitnessStatus *status) {
  if (mayRun(status, module, path))
    report(status, module->editor->importPath(path));
}

void witnessModuleImportModule(WitnessModule *module, WitnessModule *other,
                               WitnessStatus *status) {
  if (mayRun(status, module, other))
    report(status, module->editor->importModule(other->editor->module));
}

void witnessModuleImportFunction(WitnessModule *module, const char *name,
                                 WitnessStatus *status) {
  if (mayRun(status, module, name))
    report(status, module->editor->importFunction(name));
}

void witnessModuleSetTangentHook(WitnessModule *module, WitnessTangentHook hook,
                                 void *userData, WitnessStatus *status) {
  if (!mayRun(status, module))
    return;
  const Context &context = module->editor->context;
  auto ask = [&context, hook,
              userData](TypeId type) -> std::optional<CustomType> {
    WitnessType tangent{};
    WitnessLayout layout = WitnessTrivial;
    if (!hook(wrap(context, type), &tangent, &layout, userData))
      return std::nullopt;
    return CustomType{unwrap(context, tangent), unwrapEnum<Layout>(layout)};
  };
  module->editor->setTangentHook(hook ? ask : TangentHook());
}

WitnessType witnessModuleTangentOf(WitnessModule *module, WitnessType type,
                                   WitnessType signature,
                                   WitnessStatus *status) {
  if (!mayRun(status, module))
    return {};
  ModuleEditor &m = *module->editor;
  return wrapBuilt(
      m, m.tangentOf(unwrap(m.context, type), unwrap(m.context, signature)),
      status);
}

WitnessType witnessModuleDerivativeType(WitnessModule *module,
                                        WitnessType original,
                                        WitnessConfiguration configuration,
                                        WitnessDerivative kind,
                                        WitnessStatus *status) {
  if (!mayRun(status, module))
    return {};
  ModuleEditor &m = *module->editor;
  return wrapBuilt(m,
                   m.derivativeType(unwrap(m.context, original),
                                    unwrap(m.context, configuration),
                                    unwrapEnum<DerivativeKind>(kind)),
                   status);
}

void witnessModuleVerify(WitnessModule *module, bool strict,
                         WitnessStatus *status) {
  edit(module, status, [&](ModuleEditor &m) { return m.verify(strict); });
}

size_t witnessModuleNumDiagnostics(WitnessModule *module,
                                   WitnessStatus *status) {
  return mayRun(status, module) ? module->editor->diagnostics().size() : 0;
}

WitnessDiagnostic witnessModuleGetDiagnostic(WitnessModule *module,
                                             size_t index,
                                             WitnessStatus *status) {
  if (!mayRun(status, module) ||
      !checkIndex(status, index, module->editor->diagnostics().size()))
    return {};
  const Diagnostic &diagnostic = module->editor->diagnostics()[index];
  auto [file, line, column] =
      resolve(module->editor->context, diagnostic.location);
  return {diagnostic.severity == Severity::Error,
          wrap(infoOf(diagnostic.kind).name),
          wrap(diagnostic.message),
          file,
          line,
          column};
}

void witnessModuleCheckRoundTrip(WitnessModule *module, WitnessStatus *status) {
  edit(module, status, [&](ModuleEditor &m) {
    absl::Status result = checkModule(m.module, m.verifyOptions());
    result.Update(m.takeStatus());
    return result;
  });
}
