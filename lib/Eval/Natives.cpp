// Finds the row of a native function, and passes values to and from it.

#include "NativeCall.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;

namespace {
/// The types that a function may be a member of.
enum class Receiver : uint8_t {
  Free,
  Any,
  Bool,
  Integer,
  Real,
  Number,
  Vector,
  Array,
  ArrayTangent,
  Optional,
  Range,
  Sequence,
  Iterator,
  Text,
};

struct Row {
  Receiver receiver;
  StringRef name, labels;
  Handler handler;
  LinearHandler pullback = nullptr, differential = nullptr;
};

/// What a symbol or a requirement says about a function.
struct Request {
  std::string name;
  /// Requirements and C functions do not show theirs.
  std::optional<std::string> labels;
  /// The name of the type that it is in.
  StringRef owner;
  bool isMember = false;
  bool isStatic = false;
};
} // namespace

static constexpr Row rows[] = {
#define NATIVE(receiver, name, labels, handler)                                \
  {Receiver::receiver, name, labels, native::handler},
#define DIFFERENTIABLE(receiver, name, labels, handler, pullback,              \
                       differential)                                           \
  {Receiver::receiver,  name, labels, native::handler, native::pullback,       \
   native::differential},
#include "Natives.def"
};

static bool receives(Receiver receiver, const Request &request,
                     const TypeInfo &self) {
  if (!request.isMember)
    return receiver == Receiver::Free;
  // clang-format off
  switch (receiver) {
  case Receiver::Free: return false;
  case Receiver::Any: return true;
  case Receiver::Bool: return self.is(TypeClass::Bool);
  case Receiver::Integer: return self.is(TypeClass::Integer);
  case Receiver::Real: return self.is(TypeClass::Real);
  case Receiver::Number: return self.isIn(TypeClass::Real, TypeClass::Integer);
  case Receiver::Vector: return self.is(TypeClass::Vector) && self.element->is(TypeClass::Real);
  case Receiver::Array: return self.is(TypeClass::Array);
  case Receiver::ArrayTangent: return self.is(TypeClass::ArrayTangent);
  case Receiver::Optional: return self.is(TypeClass::Optional) && request.owner == "TangentVector";
  case Receiver::Range: return self.isRange();
  case Receiver::Sequence: return self.isIn(TypeClass::Range, TypeClass::Zipped) && !self.is(TypeClass::Vector);
  case Receiver::Iterator: return self.is(TypeClass::Iterator);
  case Receiver::Text: return self.is(TypeClass::String) || request.owner == "DefaultStringInterpolation";
  }
  // clang-format on
  return false;
}

/// Binds the operators and maths functions on floats and their vectors.
static bool bindPrimitive(Binding &binding, StringRef name,
                          ArrayRef<Convention::Entry> operands) {
  auto isFloat = [](const Convention::Entry &entry) {
    const TypeInfo *type = entry.type;
    return (type->is(TypeClass::Vector) ? type->element : type)
        ->is(TypeClass::Real);
  };
  const Convention &convention = *binding.convention;
  if (operands.empty() || !llvm::all_of(operands, isFloat) ||
      !llvm::all_of(convention.results, isFloat) ||
      convention.semanticResults().size() != 1)
    return false;
  // As methods these take `self` last, where their C function has it too.
  name = llvm::StringSwitch<StringRef>(name)
             .Cases("squareRoot", "formSquareRoot", "sqrt")
             .Cases("addingProduct", "addProduct", "fma")
             .Default(name);
  if (operands[0].isInout)
    name.consume_back("=");
  if (std::optional<TypedMathFunction> math = TypedMathFunction::parse(name);
      math && infoOf(math->function).arity == operands.size()) {
    binding.math = math->function;
    name = infoOf(math->function).name;
  }
  binding.primitive = findSwiftPrimitive(name, operands.size());
  if (binding.primitive) {
    binding.pullback = native::primitiveBack;
    binding.differential = native::primitiveTangent;
  }
  binding.handler = native::primitive;
  return binding.primitive || binding.math;
}

static std::optional<Binding> bind(const Request &request,
                                   const TypeInfo &type) {
  if (!type.is(TypeClass::Function))
    return std::nullopt;
  const Convention &convention = type.convention;
  ArrayRef<Convention::Entry> operands = convention.parameters;
  // A specialization may have dropped the metatype.
  const TypeInfo *self = &type;
  bool hasReceiver = false;
  if (!operands.empty() && operands.back().type->is(TypeClass::Metatype)) {
    self = operands.back().type->element;
    operands = operands.drop_back();
  } else if (request.isStatic && !convention.results.empty()) {
    self = convention.results[0].type;
  } else if (!operands.empty()) {
    hasReceiver = request.isMember && !request.isStatic;
    self = (hasReceiver ? operands.back() : operands.front()).type;
  } else if (request.isMember) {
    return std::nullopt;
  }

  Binding binding{&convention, self};
  // `x.remainder(dividingBy: y)` is passed `y` first.
  if ((!hasReceiver || request.name != "remainder") &&
      bindPrimitive(binding, request.name, operands))
    return binding;
  for (const Row &row : rows)
    if (row.name == request.name && receives(row.receiver, request, *self) &&
        row.labels.count(':') + hasReceiver == operands.size() &&
        row.labels == request.labels.value_or(row.labels.str()))
      return Binding{&convention, self, row.handler, row.pullback,
                     row.differential};
  return std::nullopt;
}

static bool isLibrary(StringRef module) {
  return llvm::is_contained({"Swift", "_Differentiation", "__C", "Glibc",
                             "Musl", "Darwin", "_math", "_DarwinFoundation1",
                             "ucrt", "Android", "WASILibc", "Foundation",
                             "CoreFoundation", "CoreGraphics"},
                            module);
}

/// Fails on a symbol that is not of a library function, or of an instance of
/// one.
static std::optional<Request> readSymbol(StringRef symbol,
                                         Demangler &demangler) {
  using mangle::NodeKind;
  const mangle::Node *root = demangler.parse(symbol);
  if (!root)
    return Request{symbol.str()};
  const mangle::Node *entity = mangle::getEntity(*root);
  if (!entity || !isLibrary(mangle::getModuleName(*root)))
    return std::nullopt;
  Request request{mangle::getBaseName(*root).str(), ""};
  for (const mangle::Node *node = root; node && node != entity;
       node = node->child(0)) {
    // Only an imported C function is itself behind a thunk.
    if (node->isAutoDiff() ||
        (node->kind == NodeKind::Thunk && !symbol.starts_with("$sSo")))
      return std::nullopt;
    request.isStatic |= node->kind == NodeKind::Static;
  }
  request.isStatic |= entity->kind == NodeKind::Initializer;
  for (StringRef label : mangle::getArgumentLabels(*root))
    *request.labels += (label.empty() ? "_" : label).str() + ":";
  if (entity->kind == NodeKind::Variable || entity->kind == NodeKind::Subscript)
    if (const mangle::Node *accessor = entity->child(4);
        accessor && accessor->text != "getter") {
      request.name += "!" + accessor->text.str();
      if (accessor->text == "setter")
        request.labels->insert(0, "_:");
    }

  const mangle::Node *owner = mangle::getContext(*root);
  if (owner->kind == NodeKind::Extension)
    owner = owner->child(0);
  request.isMember = owner->kind != NodeKind::Module;
  if (request.isMember && !owner->isNominal())
    return std::nullopt;
  request.owner = mangle::getBaseName(*owner);
  return request;
}

std::optional<Binding> witness::bindSymbol(StringRef symbol,
                                           const TypeInfo &type) {
  Demangler demangler;
  std::optional<Request> request = readSymbol(symbol, demangler);
  if (!request)
    return std::nullopt;
  // A function without a mangled name may be anyone's `min` or `zip`.
  if (!request->labels && !symbol.starts_with("_") &&
      !symbol.starts_with("swift_") && !TypedMathFunction::parse(symbol))
    return std::nullopt;
  return bind(*request, type);
}

std::optional<Binding> witness::bindRequirement(StringRef member,
                                                const TypeInfo &type) {
  Request request{baseNameOfMember(member).str(), std::nullopt, "", true};
  StringRef accessor = member.substr(member.rfind('"') + 1).split('!').second;
  if (!accessor.empty() && accessor != "getter" && accessor != "allocator")
    request.name += "!" + accessor.str();
  return bind(request, type);
}

bool witness::prefersNative(StringRef symbol) {
  // `map`, which is emitted into every module that uses it.
  return (symbol.starts_with("$sSlsE3map") ||
          symbol.starts_with("$sSTsE3map")) &&
         symbol.ends_with("F");
}

bool witness::bindDerivative(Binding &binding, ArrayRef<uint32_t> parameters) {
  binding.parameters = parameters;
  ArrayRef<Convention::Entry> all = binding.convention->parameters;
  return binding.pullback &&
         binding.convention->semanticResults().size() == 1 &&
         !parameters.empty() && llvm::all_of(parameters, [&](uint32_t index) {
           return index < all.size() &&
                  !all[index].type->is(TypeClass::Metatype);
         });
}

/// Stores the indirect results, and gives the others as a `return` would.
static Datum distribute(Machine &machine, ArrayRef<Convention::Entry> entries,
                        ArrayRef<Datum> results, ArrayRef<Datum> addresses,
                        Data direct = {}) {
  const Datum *next = addresses.begin();
  size_t numDirect = 0;
  for (auto [entry, result] : llvm::zip(entries, results)) {
    if (entry.isIndirect)
      machine.store(result, *next++);
    else
      direct.insert(direct.begin() + numDirect++, result);
  }
  if (direct.empty())
    return Datum::unit();
  return direct.size() == 1 ? direct[0] : machine.aggregate(direct);
}

static size_t countIndirect(ArrayRef<Convention::Entry> entries) {
  return llvm::count_if(entries, std::mem_fn(&Convention::Entry::isIndirect));
}

/// Tangents are passed as their values are. The closure has captured the
/// original's arguments, as one aggregate.
static Datum callLinearMap(NativeCall &call, DerivativeKind kind,
                           ArrayRef<Datum> arguments) {
  Machine &machine = call.machine;
  const Binding &binding = call.binding;
  const Convention &original = *binding.convention;
  bool isVJP = kind == DerivativeKind::VJP;
  SmallVector<Convention::Entry, 3> selected, outputs;
  for (uint32_t index : binding.parameters)
    selected.push_back(original.parameters[index]);
  if (isVJP)
    llvm::copy_if(
        selected, std::back_inserter(outputs),
        [](const Convention::Entry &entry) { return !entry.isInout; });
  else
    llvm::append_range(outputs, original.results);
  size_t first = countIndirect(outputs);
  if (arguments.size() != first + (isVJP ? 1 : selected.size()) + 1 ||
      !arguments.back().is(Datum::Kind::Aggregate))
    return machine.reject("the arguments of a linear map");
  llvm::append_range(call.arguments, arguments.back().elements());
  auto valueAt = [&](size_t position) {
    Datum argument = arguments[first + position];
    return argument.isAddress() ? machine.load(argument) : argument;
  };

  Data results;
  if (isVJP) {
    Datum seed = valueAt(0);
    for (auto [index, entry] : llvm::zip(binding.parameters, selected)) {
      Datum tangent = binding.pullback(call, index, seed);
      if (entry.isInout)
        machine.store(tangent, arguments[first]);
      else
        results.push_back(tangent);
    }
    return distribute(machine, outputs, results, arguments);
  }
  for (auto [position, index] : llvm::enumerate(binding.parameters)) {
    Datum term = binding.differential(call, index, valueAt(position));
    results = {position ? call.math.add(call.tangentOf(call.resultType()),
                                        results[0], term)
                        : term};
  }
  for (auto [position, entry] : llvm::enumerate(selected))
    if (entry.isInout)
      machine.store(results[0], arguments[first + position]);
  return distribute(machine, outputs, results, arguments);
}

Datum witness::callNative(Machine &machine, const Callee &callee,
                          ArrayRef<Datum> arguments) {
  const Binding &binding = *callee.native;
  const Convention &convention = *binding.convention;
  NativeCall call(machine, binding);
  if (callee.kind == Callee::Kind::LinearMap)
    return callLinearMap(call, callee.derivative, arguments);

  size_t first =
      countIndirect(convention.results) + convention.hasIndirectError;
  if (arguments.size() != first + convention.parameters.size())
    return machine.reject("the arguments of a library function");
  size_t inoutIndex = 0;
  for (auto [index, parameter] : llvm::enumerate(convention.parameters)) {
    Datum argument = arguments[first + index];
    if (parameter.isInout)
      call.inout = argument, inoutIndex = index;
    if (!parameter.type->is(TypeClass::Metatype) ||
        index + 1 < convention.parameters.size())
      call.arguments.push_back(parameter.isIndirect ? machine.load(argument)
                                                    : argument);
  }
  Data linearMap;
  if (binding.linearMap)
    linearMap = {machine.aggregate(
        {Datum::of(binding.linearMap), machine.aggregate(call.arguments)},
        Datum::Kind::Closure)};

  Datum result = binding.handler(call);
  if (machine.thrown && convention.hasIndirectError)
    machine.store(*machine.thrown, arguments[first - 1]);
  if (convention.isCoroutine || machine.thrown)
    return result;
  if (call.inout.isAddress() && inoutIndex < call.arguments.size())
    machine.store(convention.results.empty() ? result : call[inoutIndex],
                  call.inout);
  Data results;
  for (size_t index = 0; index < convention.results.size(); ++index)
    results.push_back(convention.results.size() == 1
                          ? result
                          : machine.elementOf(result, index));
  return distribute(machine, convention.results, results, arguments, linearMap);
}
