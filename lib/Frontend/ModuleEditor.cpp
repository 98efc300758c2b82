// One module from its start to its file: build, ask, verify, save and load.

#include "witness/Frontend/ModuleEditor.h"
#include "Swiftc/Gaps.h"
#include "witness/Differentiate/Differentiate.h"
#include "witness/Frontend/Output.h"
#include "witness/Link/Loading.h"
#include "witness/Support/Status.h"
#include "witness/Text/Printer.h"

using namespace witness;

ModuleEditor::ModuleEditor(std::unique_ptr<Module> loaded)
    : Builder(*loaded),
      imports(context, loaded->name ? loaded->name : inferSwiftModule(*loaded)),
      owned(std::move(loaded)),
      loadedGaps(std::make_shared<Gaps>(Gaps::of(module))) {
  findImports = [](Builder &self) {
    return static_cast<ModuleEditor &>(self).importedModules();
  };
}

static std::unique_ptr<Module> startModule(Context &context, StringRef name) {
  auto module = std::make_unique<Module>(context);
  module->name = context.getName(name);
  module->stage = Stage::Canonical;
  Builder builder(*module);
  for (StringRef standard : {"Builtin", "Swift", "_Differentiation"})
    builder.addImport(standard).IgnoreError();
  return module;
}

ModuleEditor::ModuleEditor(Context &context, StringRef name)
    : ModuleEditor(startModule(context, name)) {
  checkIdentifier(name);
  wasLoaded = false;
}

absl::StatusOr<std::unique_ptr<ModuleEditor>>
ModuleEditor::read(Context &context,
                   std::unique_ptr<llvm::MemoryBuffer> buffer) {
  Diagnostics diagnostics;
  ParsedModule parsed = loadModule(context, std::move(buffer), diagnostics);
  if (diagnostics.hasErrors())
    return toStatus(diagnostics.take(), context.sources,
                    absl::StatusCode::kDataLoss);
  return std::unique_ptr<ModuleEditor>(
      new ModuleEditor(std::move(parsed.module)));
}

absl::StatusOr<std::unique_ptr<ModuleEditor>>
ModuleEditor::read(Context &context, StringRef bytes, StringRef fileName) {
  if (bytes.size() > limits::fileSize)
    return absl::ResourceExhaustedError(
        "the module exceeds the limit of 2 GiB");
  return read(context, llvm::MemoryBuffer::getMemBufferCopy(bytes, fileName));
}

absl::StatusOr<std::unique_ptr<ModuleEditor>>
ModuleEditor::load(Context &context, StringRef path) {
  absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>> buffer = readInput(path);
  if (!buffer.ok())
    return buffer.status();
  return read(context, std::move(*buffer));
}

absl::Status ModuleEditor::readImports() {
  absl::StatusOr<std::vector<const Module *>> all = imports.typeInformation();
  if (!all.ok())
    return all.status();
  imported = std::move(*all);
  return absl::OkStatus();
}

absl::Status ModuleEditor::importPath(StringRef path) {
  absl::Status status = imports.addPath(path);
  status.Update(readImports());
  return status;
}

absl::Status ModuleEditor::importModule(const Module &other) {
  absl::Status status = imports.add(other);
  status.Update(readImports());
  return status;
}

absl::Status ModuleEditor::importFunction(StringRef name) {
  Lookup<Function> found = imports.findFunction(name);
  if (!found.ok())
    return found.status();
  if (*found)
    return declareFunction(name, (**found)->type);
  fail("no imported module provides '@" + name + "'",
       absl::StatusCode::kNotFound);
  return takeStatus();
}

ArrayRef<const Module *> ModuleEditor::importedModules() {
  if (imported.size() != imports.size())
    if (absl::Status status = readImports(); !status.ok())
      fail(messageOf(status), status.code());
  return imported;
}

std::shared_ptr<TypedModule> ModuleEditor::typed() {
  ArrayRef<const Module *> others = importedModules();
  // The client's hook is not called for bodies that nobody has asked about.
  if (wasLoaded &&
      std::exchange(numImportsRead, others.size()) != others.size())
    setReading(findProvenReading(module, {.imports = others}));
  std::array state = {module.declarations().size(), module.tables().size(),
                      module.witnesses().size(), others.size(), revision};
  if (std::exchange(typedState, state) != state || !typedModule)
    typedModule = std::make_shared<TypedModule>(
        module, TypedModuleOptions{others, tangentHook, reading});
  return typedModule;
}

absl::StatusOr<TypedBody> ModuleEditor::decode(StringRef name) {
  FunctionId id = findFunction(name);
  if (id && !module[id].body)
    fail("'@" + name + "' has no body", absl::StatusCode::kFailedPrecondition);
  if (hasFailed())
    return takeStatus();
  TypedBody body(typed());
  typedModule->decode(module[id], body);
  if (hasFailed())
    return takeStatus();
  return body;
}

absl::Status
ModuleEditor::forEachBody(function_ref<absl::Status(const TypedBody &)> visit) {
  // Names, unlike ids, stay right if `visit` removes a function.
  SmallVector<NameId> names;
  for (const Function &function : module.functions())
    if (function.body)
      names.push_back(function.name);

  TypedBody body;
  for (NameId name : names) {
    FunctionId id = module.findFunction(name);
    if (!id || !module[id].body)
      continue;
    std::shared_ptr<TypedModule> decoder = typed();
    decoder->decode(module[id], body);
    if (absl::Status status = hasFailed() ? takeStatus() : visit(body);
        !status.ok())
      return status;
  }
  return takeStatus();
}

absl::StatusOr<SmallVector<WitnessKey>>
ModuleEditor::generate(ArrayRef<DerivativeRequest> requests) {
  if (absl::Status status = verify(); !status.ok())
    return status;
  absl::StatusOr<std::vector<const Module *>> others = imports.modules();
  if (!others.ok())
    return others.status();
  Diagnostics found;
  std::optional<SmallVector<WitnessKey>> keys = witness::differentiate(
      module, found,
      {.requests = requests, .imports = *others, .isStrict = true});
  findings = found.take();
  if (!keys)
    return toStatus(findings, context.sources,
                    absl::StatusCode::kFailedPrecondition);
  ++revision;
  return *keys;
}

absl::StatusOr<WitnessKey>
ModuleEditor::differentiate(StringRef function, ArrayRef<uint32_t> parameters) {
  FunctionId id = findFunction(function);
  if (hasFailed())
    return takeStatus();
  absl::StatusOr<SmallVector<WitnessKey>> keys = generate(
      DerivativeRequest{module[id].name, SmallVector<uint32_t, 2>(parameters)});
  if (!keys.ok())
    return keys.status();
  return keys->front();
}

absl::Status ModuleEditor::differentiateWitnesses() {
  return generate({}).status();
}

VerifyOptions ModuleEditor::verifyOptions(bool strict) {
  return {.imports = importedModules(),
          .strict = strict,
          .tangentHook = tangentHook};
}

absl::Status ModuleEditor::verify(bool strict) {
  Diagnostics found;
  witness::verify(module, found, verifyOptions(strict));
  findings = found.take();
  absl::Status status = takeStatus();
  status.Update(
      toStatus(findings, context.sources, absl::StatusCode::kInvalidArgument));
  return status;
}

absl::Status ModuleEditor::write(raw_ostream &os, Format format) const {
  std::unique_ptr<Module> filled;
  if (Gaps gaps = Gaps::builtInto(module, *loadedGaps); !gaps.empty())
    filled = fillGaps(module, gaps, {imported, tangentHook, reading});
  const Module &written = filled ? *filled : module;
  if (format == Format::Binary)
    return writeBinary(written, os);
  if (format != Format::Text)
    return absl::InvalidArgumentError("there is no such format");
  printModule(written, os);
  return absl::OkStatus();
}

absl::Status ModuleEditor::save(StringRef path, Format format) const {
  return writeFile(path, [&](raw_ostream &os) { return write(os, format); });
}
