// Decides what can cross to Swift and C, and writes the entries.

#include "Boundary.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Names.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "witness/Transform/Metatypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace witness;
using namespace witness::lower;

namespace {
class BoundaryLowering final : public ModuleLowering {
public:
  using ModuleLowering::ModuleLowering;

  void add(const ExportedWitness &exported);
  void writeEntries(ArrayRef<ExportedSource> sources);

  Boundary boundary;

private:
  bool refuse(const Twine &reason);
  bool identify(const Function &original, ExportedFunction &function);
  /// Whether values of the type can cross, as a part of `whole`.
  bool admit(TypeId type, TypeId whole);
  bool admitParts(TypeId type, TypeId whole);
  bool describe(const Call &type, ArrayRef<std::string> names, bool givesMap,
                Entry &entry);

  /// Calls `callee` with an entry's parameters, writes its outputs, and gives
  /// its last result. The last parameters of the entry are in `trailing`.
  NativeValue relay(ValueWriter &code, const Call &type, const Entry &entry,
                    llvm::MutableArrayRef<Word> trailing,
                    function_ref<NativeValue(ArrayRef<NativeValue>)> callee);
  void exportArraysAt(ValueWriter &code, TypeId type, const Word &address,
                      const Word &allocator);
  Word exporterOf(TypeId array);
  void writeEntries(const ExportedDerivative &derivative);

  absl::flat_hash_set<TypeId> admitted;
  absl::flat_hash_map<TypeId, Word> exporters;
  /// For each owner.
  absl::flat_hash_map<TypeId, NameScope> stems;
};
} // namespace

bool BoundaryLowering::refuse(const Twine &reason) {
  report("this function for Swift to call", reason);
  return false;
}

static bool isPrivate(const Context &context, const Nominal *nominal) {
  return nominal && nominal->declaration &&
         (hasModifier(context, *nominal->declaration, "private") ||
          hasModifier(context, *nominal->declaration, "fileprivate"));
}

bool BoundaryLowering::admit(TypeId type, TypeId whole) {
  // A struct may hold an array of its own kind.
  if (!admitted.insert(type).second)
    return true;
  if (!admitParts(type, whole)) {
    admitted.erase(type);
    return false;
  }
  boundary.types.push_back(type);
  return true;
}

bool BoundaryLowering::admitParts(TypeId type, TypeId whole) {
  const MemoryLayout &layout = layouts.of(type);
  std::optional<ArrayRef<TypeId>> parts = types.partsOf(type);
  auto admitPart = [&](TypeId part) { return admit(part, whole); };
  auto refusePart = [&](StringRef reason) {
    return refuse("'" + spell(context, whole) +
                  (type == whole
                       ? "' "
                       : "' holds '" + spell(context, type) + "', which ") +
                  reason);
  };
  if (TypeId element = types.arrayElementOf(type))
    return isPrivate(context, specializer.rules.types.catalog.find(element))
               ? refusePart(
                     "has private elements, so no other file can make one")
               : admitPart(element);
  // A string is refused as a whole.
  if (parts && layout.is(MemoryLayout::Kind::Record) &&
      leaves.of(layout).ok() && type != types.named("String"))
    return llvm::all_of(*parts, admitPart);
  bool isEnum = types.enumOf(type) != nullptr;
  if (!layout.isExact || !layout.isTrivial() || !leaves.of(layout).ok() ||
      !(isEnum || types.laneOf(type)))
    return refusePart("cannot cross: only numbers, SIMD vectors, simple enums, "
                      "structs and arrays of them do");
  return !isEnum || llvm::all_of(layout.fields, [&](MemoryLayout::Field field) {
    return !field.layout->size || admitPart(field.layout->type);
  });
}

bool BoundaryLowering::describe(const Call &type, ArrayRef<std::string> names,
                                bool givesMap, Entry &entry) {
  if (type.throws() || type.isAsync || type.isCoroutine)
    return refuse(type.throws() ? "an error cannot cross" : "it can suspend");
  for (auto [index, argument] : llvm::enumerate(type.arguments)) {
    TypeId object = specializer.rules.objectTypeOf(argument.type);
    if (index + 1 == type.arguments.size() && instanceTypeOf(context, object) &&
        !layouts.of(object).isExact)
      break;
    if (!admit(object, object))
      return false;
    if (argument.convention == Modifier::Out)
      return refuse("'" + spell(context, object) + "' has no fixed layout");
    entry.parameters.push_back({object,
                                index < names.size() ? names[index] : "",
                                opt::isInout(argument)});
  }
  for (const Passed &result : ArrayRef(type.results).drop_back(givesMap)) {
    if (!admit(result.type, result.type))
      return false;
    entry.results.push_back(result.type);
  }
  return true;
}

/// Finds how Swift source names the function.
bool BoundaryLowering::identify(const Function &original,
                                ExportedFunction &function) {
  using enum ExportedFunction::Kind;
  using mangle::NodeKind;
  Demangler demangler;
  const mangle::Node *root = demangler.parse(context[original.name]),
                     *entity = root ? mangle::getEntity(*root) : nullptr,
                     *scope = entity ? mangle::getContext(*entity) : nullptr;
  if (!scope || root->isVariant() || root->isAutoDiff() ||
      (scope->isEntity() && !scope->isNominal()) ||
      !llvm::is_contained({NodeKind::Function, NodeKind::Variable,
                           NodeKind::Subscript, NodeKind::Initializer},
                          entity->kind))
    return refuse("Swift has no name for it");
  if (original.linkage == Linkage::Private)
    return refuse(
        "it is private, so no other file can register its derivatives");
  if (llvm::is_contained(
          {Linkage::Shared, Linkage::NonAbi, Linkage::PackageNonAbi},
          original.linkage))
    return refuse("it is emitted into its clients, and native code cannot be");
  if (mangle::hasVariadicParameter(*root))
    return refuse("a variadic parameter cannot cross; take an array");
  bool isAccessor =
      entity->kind == NodeKind::Variable || entity->kind == NodeKind::Subscript;
  if (isAccessor &&
      !StringRef(demangledName(context[original.name])).ends_with(".getter"))
    return refuse("of the accessors, only a getter can cross");

  function.kind = entity->kind == NodeKind::Variable      ? Property
                  : entity->kind == NodeKind::Subscript   ? Subscript
                  : entity->kind == NodeKind::Initializer ? Initializer
                  : entity->child(1)->kind == NodeKind::OperatorName ? Operator
                                                                     : Function;
  function.module = mangle::getModuleName(*root);
  function.baseName = mangle::getBaseName(*root);
  if (function.kind != Property)
    for (StringRef label : mangle::getArgumentLabels(*root))
      function.labels.push_back(label.str());
  auto isRaw = [](StringRef name) { return name.contains('`'); };
  if (isRaw(function.baseName) || llvm::any_of(function.labels, isRaw))
    return refuse("its name has a raw identifier");
  const Call *type = optimizer.routineOf({{original, &module}}).type;
  bool isMember = scope->kind != NodeKind::Module;
  if (!type || type->numParameters != function.labels.size() + isMember ||
      type->results.size() > 1)
    return refuse("a tuple cannot cross as a parameter or as the result");
  if (isMember) {
    TypeId self = specializer.rules.objectTypeOf(type->arguments.back().type),
           instance = instanceTypeOf(context, self);
    function.isStatic = bool(instance);
    function.owner = instance ? instance : self;
  }

  function.access =
      findDeclaredAccess(*this, function, original.effectiveLinkage());
  function.stem = stems[function.owner].claim(
      function.kind == Operator ? "operator" : function.baseName);
  return true;
}

void BoundaryLowering::add(const ExportedWitness &exported) {
  const Witness &witness = module[module.findWitness(exported.key)];
  const Function &original = module[module.findFunction(witness.original.name)];
  place = {original};
  ExportedFunction function{.differentiated =
                                context[witness.configuration.parameters]};
  if (countGenericParameters(context, original.type)) {
    refuse(
        "it is generic; call it from a function that is not, and compile that");
    return;
  }
  if (!identify(original, function))
    return;
  for (DerivativeKind kind : derivativeKinds) {
    FunctionId id = module.findFunction(witness.derivative(kind).name);
    assert(id && "the witness has both derivatives");
    const opt::Routine *routine = reachRoot(module[id]);
    if (!routine)
      return;
    place = {original};
    ExportedDerivative derivative{
        kind, llvm::is_contained(exported.handWritten, kind), routine,
        types.callOf(routine->type->results.back().type)};
    if (!describe(*routine->type, parameterNames(context, original),
                  /*givesMap=*/true, derivative.function) ||
        !describe(*derivative.mapType, {}, /*givesMap=*/false, derivative.map))
      return;
    // Swift has no way to register a derivative for other results than these.
    size_t numResults =
        derivative.function.results.size() +
        llvm::count_if(function.differentiated, [&](uint32_t index) {
          return derivative.function.parameters[index].isInout;
        });
    if (context[witness.configuration.results].size() != numResults) {
      refuse("its result, and each inout parameter that is differentiated, "
             "must have a derivative");
      return;
    }
    function.derivatives.push_back(std::move(derivative));
  }
  boundary.functions.push_back(std::move(function));
}

/// Replaces each array in the value by a copy in the caller's heap.
void BoundaryLowering::exportArraysAt(ValueWriter &code, TypeId type,
                                      const Word &address,
                                      const Word &allocator) {
  const MemoryLayout &layout = layouts.of(type);
  if (layout.isTrivial())
    return;
  if (types.arrayElementOf(type))
    return code.storeWord(
        code.call({pointerType}, exporterOf(type),
                  {code.loadWord(pointerType, address), allocator}),
        address);
  for (auto [index, part] :
       llvm::enumerate(types.partsOf(type).value_or(ArrayRef<TypeId>())))
    exportArraysAt(code, part, code.offset(address, layout.part(index).offset),
                   allocator);
}

Word BoundaryLowering::exporterOf(TypeId array) {
  if (auto known = exporters.find(array); known != exporters.end())
    return known->second;
  Word name = exporters[array] = Word::pointer(writer.freshName("export")),
       position = Word::size(int64_t(boundary.arrays.size()));
  boundary.arrays.push_back(array);

  TypeId element = types.arrayElementOf(array);
  uint32_t stride = layouts.of(element).stride();
  ValueWriter code(*this);
  Word own = code.addParameter(pointerType),
       allocator = code.addParameter(pointerType), count = code.countOf(own),
       copy = code.call({pointerType}, allocator, {position, count}),
       elements = code.elementsOf(copy), source = code.elementsOf(own);
  code.moveBytes(elements, source,
                 code.binary("mul", count, Word::size(stride)));
  if (!layouts.of(element).isTrivial())
    code.repeat(count, [&](const Word &index) {
      exportArraysAt(code, element, code.element(elements, index, stride),
                     allocator);
    });
  code.ret(copy);
  code.finish("internal ", name.text, copy);
  return name;
}

NativeValue BoundaryLowering::relay(
    ValueWriter &code, const Call &type, const Entry &entry,
    llvm::MutableArrayRef<Word> trailing,
    function_ref<NativeValue(ArrayRef<NativeValue>)> callee) {
  Word outputAddress = code.addParameter(pointerType);
  // The caller's objects are not counted, so a callee may as well consume them.
  NativeValues arguments;
  for (auto [index, passed] : llvm::enumerate(type.arguments)) {
    NativeValue value =
        index < entry.parameters.size()
            ? code.load(layouts.of(entry.parameters[index].type),
                        code.addParameter(pointerType))
            : code.zero(layouts.of(passed.type));
    arguments.push_back(specializer.rules.isAddress(passed.type)
                            ? code.valueOf(code.spill(value), layouts.pointer)
                            : value);
  }
  for (Word &word : trailing)
    word = code.addParameter(pointerType);

  NativeValue whole = callee(arguments);
  auto resultAt = [&](size_t index) {
    return type.results.size() == 1 ? whole : code.part(whole, index);
  };
  NativeValues outputs;
  for (size_t index = 0; index < entry.results.size(); ++index)
    outputs.push_back(resultAt(index));
  for (auto [parameter, address] : llvm::zip(entry.parameters, arguments))
    if (parameter.isInout)
      outputs.push_back(
          code.load(layouts.of(parameter.type), address.words[0]));
  NativeValue all = code.record(outputs);
  code.store(all, outputAddress);
  exportArraysAt(code, context.getTuple(entry.outputs()), outputAddress,
                 trailing.back());
  code.release(all);
  return type.results.empty() ? whole : resultAt(type.results.size() - 1);
}

void BoundaryLowering::writeEntries(const ExportedDerivative &derivative) {
  // Counts are not atomic, so the calls of one linear map take turns.
  const MemoryLayout &contents =
      layouts.recordOf({&layouts.function, &layouts.word});
  const opt::Routine &routine = *derivative.routine;
  ValueWriter make(*this);
  Word allocator;
  NativeValue closure = relay(
      make, *routine.type, derivative.function, allocator,
      [&](ArrayRef<NativeValue> arguments) {
        return make.call(reach(routine), signatureOf(*routine.type), arguments);
      });
  Word box = make.allocateBox(contents);
  make.store(make.compose(contents, closure), make.contentsOf(box));
  make.ret(box);
  make.finish("", globalName(derivative.function.symbol), box);

  ValueWriter apply(*this);
  Word trailing[2], lock;
  relay(apply, *derivative.mapType, derivative.map, trailing,
        [&](ArrayRef<NativeValue> arguments) {
          Word address = apply.contentsOf(trailing[0]);
          lock = apply.offset(address, contents.part(1).offset);
          apply.callRuntime(RuntimeFunction::Lock, lock);
          NativeValue map = apply.load(layouts.function, address);
          return apply.call(map.words[0], signatureOf(*derivative.mapType),
                            arguments, map.words[1]);
        });
  apply.callRuntime(RuntimeFunction::Unlock, lock);
  apply.ret();
  apply.finish("", globalName(derivative.map.symbol));
}

void BoundaryLowering::writeEntries(ArrayRef<ExportedSource> sources) {
  std::string identity = writer.finish();
  for (const ExportedSource &source : sources)
    identity += source.text;
  boundary.prefix =
      "witness_" +
      llvm::utohexstr(llvm::xxHash64(identity), /*LowerCase=*/true, 16) + "_";
  for (auto [index, function] : llvm::enumerate(boundary.functions))
    for (ExportedDerivative &derivative : function.derivatives) {
      derivative.function.symbol = boundary.prefix +
                                   spell(derivative.kind).str() +
                                   std::to_string(index);
      derivative.map.symbol = derivative.function.symbol + "_map";
      writeEntries(derivative);
    }

  auto expose = [&](StringRef name, RuntimeFunction function,
                    ArrayRef<IRType> parameters) {
    FunctionWriter code(writer);
    SmallVector<Word> arguments;
    for (IRType type : parameters)
      arguments.push_back(code.addParameter(type));
    code.callRuntime(function, arguments);
    code.ret();
    code.finish("", globalName(boundary.prefix + name));
  };
  expose("release", RuntimeFunction::Release, pointerType);
  expose("check_source", RuntimeFunction::CheckSource,
         {pointerType, pointerType, pointerType, sizeType});
}

std::optional<ExportedCode> witness::exportDerivatives(
    const Module &module, ArrayRef<ExportedWitness> witnesses,
    Diagnostics &diagnostics, const ExportOptions &options) {
  BoundaryLowering lowering(module, diagnostics, options.lowering);
  // Profilers and backtraces must get through to the caller.
  lowering.writer.attributes += " uwtable";
  if (options.isSanitized)
    lowering.writer.attributes += R"( sanitize_address "frame-pointer"="all")";
  for (const ExportedWitness &witness : witnesses)
    lowering.add(witness);
  if (!lowering.hasFailed())
    lowering.lowerReached();
  if (lowering.hasFailed())
    return std::nullopt;
  lowering.writeEntries(options.sources);
  return ExportedCode{
      lowering.boundary.prefix, lowering.writer.finish(),
      writeSwiftInterface(lowering, lowering.boundary, options.sources),
      writeCInterface(lowering, lowering.boundary)};
}
