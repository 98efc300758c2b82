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
  PullbackHandler pullback = nullptr;
  DifferentialHandler differential = nullptr;
};

/// Whether a requirement has generic parameters beside `Self`.
enum class Genericity : uint8_t { Plain, Generic, Either };

struct Overload {
  StringRef protocol, name, labels;
  Genericity genericity;
};

/// What a symbol or a requirement says about a function.
struct Request {
  std::string name;
  /// None for a requirement that has no overloads, and for a runtime function.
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
#define REVERSE(receiver, name, labels, handler, pullback)                     \
  {Receiver::receiver, name, labels, native::handler, native::pullback},
#define DIFFERENTIABLE(receiver, name, labels, handler, pullback,              \
                       differential)                                           \
  {Receiver::receiver,  name, labels, native::handler, native::pullback,       \
   native::differential},
#include "Natives.def"
};

/// The rows that are for C functions.
static constexpr StringRef runtimeFunctions[] = {
    "_fatalErrorForwardModeDifferentiationDisabled",
    "_swift_stdlib_has_malloc_size", "swift_willThrowTyped",
    "swift_willThrowTypedImpl"};

static constexpr StringRef protocols[] = {
#define PROTOCOL(name) name,
#include "Requirements.def"
};

static constexpr Overload overloads[] = {
#define OVERLOAD(protocol, name, labels, genericity)                           \
  {protocol, name, labels, Genericity::genericity},
#include "Requirements.def"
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
  case Receiver::Number: return self.isNumber();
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
  StringRef written = name;
  name = llvm::StringSwitch<StringRef>(name)
             .Case("squareRoot", "sqrt")
             .Case("formSquareRoot", "sqrt")
             .Case("addingProduct", "fma")
             .Case("addProduct", "fma")
             .Default(name);
  bool hasOnlyVJP = name != written;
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
    binding.differential = hasOnlyVJP ? nullptr : native::primitiveTangent;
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

  const Row *row = llvm::find_if(rows, [&](const Row &row) {
    return row.name == request.name && receives(row.receiver, request, *self) &&
           row.labels.count(':') + hasReceiver == operands.size() &&
           row.labels == request.labels.value_or(row.labels.str());
  });
  bool hasRow = row != std::end(rows);
  // `x.remainder(dividingBy: y)` is passed `y` first.
  if (Binding binding{&convention, self};
      (!hasRow || row->receiver == Receiver::Any) &&
      (!hasReceiver || request.name != "remainder") &&
      bindPrimitive(binding, request.name, operands))
    return binding;
  if (!hasRow)
    return std::nullopt;
  return Binding{&convention, self, row->handler, row->pullback,
                 row->differential};
}

/// Binds a C maths function that is declared as the C library has it.
static std::optional<Binding> bindC(TypedMathFunction math,
                                    const TypeInfo &type) {
  const Convention &convention = type.convention;
  auto fits = [&](const Convention::Entry &entry) {
    return !entry.isIndirect && entry.type->scalar == math.type;
  };
  Binding binding{&convention, &type};
  if (!llvm::all_of(convention.parameters, fits) ||
      !llvm::all_of(convention.results, fits) ||
      !bindPrimitive(binding, infoOf(math.function).name,
                     convention.parameters))
    return std::nullopt;
  return binding;
}

static bool isLibrary(StringRef module) {
  return llvm::is_contained({"Swift", "_Differentiation", "Glibc", "Musl",
                             "Darwin", "_math", "_DarwinFoundation1", "ucrt",
                             "CRT", "Android", "WASILibc", "Foundation",
                             "CoreFoundation", "CoreGraphics"},
                            module);
}

/// Fails on a symbol that is not of a library function, or of an instance of
/// one.
static std::optional<Request> readSymbol(StringRef symbol,
                                         Demangler &demangler) {
  using mangle::NodeKind;
  const mangle::Node *root = demangler.parse(symbol);
  // Any other C function may be anyone's `min` or `zip`.
  if (!root || mangle::getModuleName(*root) == "__C") {
    StringRef name = root ? mangle::getBaseName(*root) : symbol;
    if (!llvm::is_contained(runtimeFunctions, name))
      return std::nullopt;
    return Request{name.str()};
  }
  const mangle::Node *entity = mangle::getEntity(*root);
  if (!entity || !isLibrary(mangle::getModuleName(*root)))
    return std::nullopt;
  Request request{mangle::getBaseName(*root).str(), ""};
  for (const mangle::Node *node = root; node && node != entity;
       node = node->child(0)) {
    if (node->isAutoDiff() || node->kind == NodeKind::Thunk)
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
  if (std::optional<TypedMathFunction> math = TypedMathFunction::parse(symbol))
    return bindC(*math, type);
  Demangler demangler;
  std::optional<Request> request = readSymbol(symbol, demangler);
  return request ? bind(*request, type) : std::nullopt;
}

std::optional<Binding> witness::bindRequirement(StringRef member,
                                                bool isGeneric,
                                                const TypeInfo &type) {
  StringRef protocol = member.split('.').first;
  if (!llvm::is_contained(protocols, protocol))
    return std::nullopt;
  Request request{baseNameOfMember(member).str(), std::nullopt, "", true};
  StringRef accessor = member.substr(member.rfind('"') + 1).split('!').second;
  if (!accessor.empty() && accessor != "getter" && accessor != "allocator")
    request.name += "!" + accessor.str();

  bool isOverloaded = request.name == "init";
  for (const Overload &overload : overloads) {
    if (overload.protocol != protocol || overload.name != request.name)
      continue;
    isOverloaded = true;
    if (overload.genericity ==
        (isGeneric ? Genericity::Plain : Genericity::Generic))
      continue;
    request.labels = overload.labels.str();
    if (std::optional<Binding> binding = bind(request, type))
      return binding;
  }
  return isOverloaded ? std::nullopt : bind(request, type);
}

bool witness::prefersNative(StringRef symbol) {
  // Strings, whose inlinable code works on their bytes.
  for (StringRef prefix :
       {"$sSS21_builtinStringLiteral", "$sSS19stringInterpolation",
        "$ss26DefaultStringInterpolationV"})
    if (symbol.starts_with(prefix))
      return true;
  // `map`, which is emitted into every module that uses it.
  return (symbol.starts_with("$sSlsE3map") ||
          symbol.starts_with("$sSTsE3map")) &&
         symbol.ends_with("F");
}

bool witness::bindDerivative(Binding &binding, DerivativeKind kind,
                             ArrayRef<uint32_t> parameters) {
  binding.derivative = kind;
  binding.parameters = parameters;
  if (kind == DerivativeKind::JVP && !binding.differential)
    binding.handler = native::forwardModeStub;
  else if (kind == DerivativeKind::JVP &&
           (binding.primitive == Primitive::Fmod ||
            binding.primitive == Primitive::Remainder))
    binding.handler = native::unimplementedJVP;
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
/// original's arguments and the residuals, as one aggregate.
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
  call.residuals = call.arguments.pop_back_val();
  auto valueAt = [&](size_t position) {
    Datum argument = arguments[first + position];
    return argument.isAddress() ? machine.load(argument) : argument;
  };

  Data results;
  if (isVJP) {
    Data tangents = binding.pullback(call, valueAt(0));
    tangents.resize(original.parameters.size());
    for (auto [index, entry] : llvm::zip(binding.parameters, selected)) {
      Datum tangent = tangents[index];
      if (entry.isInout)
        machine.store(tangent, arguments[first]);
      else
        results.push_back(tangent);
    }
    return distribute(machine, outputs, results, arguments);
  }
  Data tangents(original.parameters.size());
  for (auto [position, index] : llvm::enumerate(binding.parameters))
    tangents[index] = valueAt(position);
  results = {binding.differential(call, tangents)};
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
  Datum result = binding.handler(call);
  Data linearMap;
  if (binding.linearMap && !machine.hasFailed()) {
    Data captures = call.arguments;
    captures.push_back(call.residuals);
    linearMap = {machine.aggregate(
        {Datum::of(binding.linearMap), machine.aggregate(captures)},
        Datum::Kind::Closure)};
  }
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
