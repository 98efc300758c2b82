// Finds the C types of a function, and copies its arguments in and out.

#include "ForeignCalls.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::eval;

namespace {
struct CScalar {
  CType type;
  ScalarType scalar;
  bool isSigned = true;
};
} // namespace

static constexpr CScalar cScalars[] = {
    {CType::Bool, ScalarType::integer(1)},
    {CType::Int8, ScalarType::integer(8)},
    {CType::UInt8, ScalarType::integer(8), false},
    {CType::Int16, ScalarType::integer(16)},
    {CType::UInt16, ScalarType::integer(16), false},
    {CType::Int32, ScalarType::integer(32)},
    {CType::UInt32, ScalarType::integer(32), false},
    {CType::Int64, ScalarType::integer(64)},
    {CType::UInt64, ScalarType::integer(64), false},
    {CType::Float16, ScalarType::real(16)},
    {CType::Float, ScalarType::real(32)},
    {CType::Double, ScalarType::real(64)},
    {CType::LongDouble, ScalarType::real(80)}};

static ScalarType scalarTypeOf(CType type) {
  return llvm::find_if(cScalars,
                       [&](CScalar each) { return each.type == type; })
      ->scalar;
}

static uint32_t sizeOf(CType type) {
  return type == CType::Void ? 0
                             : llvm::PowerOf2Ceil(llvm::divideCeil(
                                   scalarTypeOf(type).width, 8));
}

std::optional<CParameter> ForeignCalls::classify(TypeId type) {
  const Context &context = specializer.context;
  bool isOptional =
      context[type].isNamed(names::optional) && context[type].numChildren;
  TypeNode node = context[isOptional ? context[type][0] : type];
  if (node.is(TypeKind::Tuple) && !node.numChildren && !isOptional)
    return CParameter{CType::Void};
  if (!node.is(TypeKind::Named))
    return std::nullopt;
  StringRef name = context[node.name()];
  if (name == "UnsafeRawPointer" || name == "UnsafeMutableRawPointer")
    return CParameter{CType::UInt8, /*isPointer=*/true};
  if ((name == "UnsafePointer" || name == "UnsafeMutablePointer") &&
      node.numChildren == 1) {
    std::optional<CParameter> pointee = classify(node[0]);
    if (!pointee || pointee->isPointer || pointee->type == CType::Void)
      return std::nullopt;
    return CParameter{pointee->type, /*isPointer=*/true};
  }
  const MemoryLayout &layout = layouts.of(type);
  if (!layout.is(MemoryLayout::Kind::Record) || layout.numParts() != 1 ||
      !specializer.isFromLibrary(type))
    return std::nullopt;
  for (CScalar each : cScalars)
    if (ScalarType::of(context, layout.part(0).layout->type) == each.scalar &&
        each.isSigned != name.starts_with("U"))
      return CParameter{each.type};
  return std::nullopt;
}

bool ForeignCalls::isC(const Function &function) const {
  Context &context = specializer.context;
  std::optional<FunctionType> type =
      FunctionType::decode(context, function.type);
  NameId convention =
      type ? type->findAttribute(context, Modifier::Convention) : NameId();
  return !function.body && convention &&
         (context[convention] == "@convention(c)" ||
          context[convention].starts_with("@convention(c,"));
}

std::optional<CDeclaration>
ForeignCalls::declare(const Provided<Function> &function, const Call &type) {
  const Context &context = specializer.context;
  std::optional<CParameter> result = classify(type.result);
  if (!result || result->isPointer)
    return std::nullopt;
  NameId name = context.view(function->attributes).stringOf(Flag::AsmName);
  CDeclaration declaration{context[name ? name : function->name].str(),
                           result->type};
  if (function.module && function.module->name)
    declaration.swiftModule = context[function.module->name];
  for (const Passed &argument : type.arguments) {
    std::optional<CParameter> parameter = classify(argument.type);
    if (!parameter || parameter->type == CType::Void)
      return std::nullopt;
    declaration.parameters.push_back(*parameter);
  }
  return declaration;
}

/// One run of clang for all takes little longer than for one.
void ForeignCalls::prepareAllOf(const Module &module) {
  std::vector<CDeclaration> declarations;
  for (const Function &function : module.functions())
    if (const Call *type = isC(function)
                               ? specializer.callOf(function.type, &module, {})
                               : nullptr)
      if (std::optional<CDeclaration> declaration =
              declare({function, &module}, *type))
        declarations.push_back(std::move(*declaration));
  functions->prepare(declarations);
}

void ForeignCalls::restart() {
  caller.reset();
  failure = absl::OkStatus();
}

Datum ForeignCalls::call(Emitter &emit, const Provided<Function> &function,
                         const Call &type, ArrayRef<Datum> arguments) {
  if (!isC(function.item))
    return {};
  std::string name = quoteSymbol(specializer.context[function->name]);
  std::optional<CDeclaration> declaration = declare(function, type);
  if (!declaration)
    return emit.refuse("the C function " + name +
                       " takes or gives more than scalars");
  if (!functions)
    return emit.refuse("the C function " + name +
                       " runs only if the input is Swift source");
  if (function.module && prepared.insert(function.module).second)
    prepareAllOf(*function.module);
  absl::StatusOr<const CFunction *> found = functions->find(*declaration);
  if (!found.ok())
    return emit.refuse(messageOf(found.status()));

  Data checked;
  for (auto [argument, passed] : llvm::zip(arguments, type.arguments))
    checked.push_back(emit.retype(argument, layouts.of(passed.type)));
  return emit.act(
      layouts.of(type.result), checked,
      [this, callee = *found, declaration = *declaration](Invocation call) {
        Machine &machine = call.machine;
        SmallVector<CValue, 4> values(call.inputs.size());
        SmallVector<Place, 4> places;
        for (auto [n, parameter] : llvm::enumerate(declaration.parameters)) {
          uint32_t size = sizeOf(parameter.type);
          if (places.emplace_back(parameter.isPointer
                                      ? machine.access(call.word(n), size)
                                      : call[n]))
            std::memcpy(values[n].bytes, places[n].bytes, size);
        }
        for (auto [place, parameter] :
             llvm::zip(places, declaration.parameters))
          if (ScalarType type = scalarTypeOf(parameter.type);
              place && type.isFloat) {
            if (machine.readScalar(place, type).slope != 0)
              machine.note(&Trace::lostSlope);
            if (type.width < 64)
              machine.note(&Trace::roundedNarrowly);
          }
        // A call of another process takes as long as so many steps.
        constexpr uint64_t remoteSteps = 4000;
        if (!machine.spend(runsInProcess(*callee) ? 1 : remoteSteps))
          return;
        absl::StatusOr<CValue> result =
            failure.ok() ? caller.call(*callee, values) : failure;
        if (!result.ok()) {
          bool takesPointer =
              llvm::any_of(declaration.parameters,
                           [](CParameter each) { return each.isPointer; });
          return machine.refuse(
              messageOf(failure = result.status()) +
              (takesPointer ? ", and is given only one scalar at each pointer"
                            : ""));
        }
        auto write = [&](Place place, CValue value, CType type) {
          machine.writeScalar(
              place,
              machine.readScalar({reinterpret_cast<std::byte *>(value.bytes)},
                                 scalarTypeOf(type)));
        };
        for (auto [place, value, parameter] :
             llvm::zip(places, values, declaration.parameters))
          if (parameter.isPointer && std::memcmp(place.bytes, value.bytes,
                                                 sizeOf(parameter.type)) != 0)
            write(place, value, parameter.type);
        if (declaration.result != CType::Void)
          write(call.result(), *result, declaration.result);
      });
}
