// Function values, calls and closures.

#include "FunctionLowering.h"
#include "witness/Link/Names.h"
#include "witness/Support/Status.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;
using namespace witness::lower;

std::optional<NativeSignature> FunctionLowering::signatureOf(TypeId type) {
  absl::StatusOr<NativeSignature> found = types.signatureOf(type);
  if (found.ok())
    return *found;
  fail(messageOf(found.status()));
  return std::nullopt;
}

bool FunctionLowering::isGenericReference(const Op &reference) {
  return reference.opcode() == Opcode::WitnessMethod ||
         (reference.is(OpKind::FunctionRef) && reference.type &&
          countGenericParameters(context, reference.type));
}

/// The function that a call of a generic function or of a requirement runs.
NativeValue FunctionLowering::findInstance(const Op &reference) {
  std::optional<FunctionName> name =
      parent.specializer.nameOf(instance, reference);
  TypeId list = body.resolve(body.phraseOf(*op).substitutions());
  absl::StatusOr<Implementation> found =
      name ? parent.specializer.resolve(*name, list ? context[list].children()
                                                    : ArrayRef<TypeId>())
           : absl::InvalidArgumentError("the callee has no name");
  if (found.ok() &&
      (!found->function->body || found->function.module != &parent.module ||
       found->specializedType))
    found = absl::UnimplementedError(
        quoteSymbol(context[found->function->name]) + " has no body here");
  if (found.ok())
    return {types.pointer,
            {Word::pointer(
                parent.reach(parent.module.findFunction(found->function->name),
                             found->arguments))}};
  fail(messageOf(found.status()));
  return NativeValue::zero(types.pointer);
}

NativeValue FunctionLowering::calleeOperand(const NativeSignature &callee) {
  const Op *reference = body.definitionOf(op->operand(0));
  NativeValue function = reference && isGenericReference(*reference)
                             ? findInstance(*reference)
                             : operand();
  // Calling a `@differentiable` function calls its original.
  if (function.type->kind == Kind::Aggregate && !function.type->members.empty())
    function = function.member(0);
  if (callee.hasContext && function.type->kind == Kind::Closure)
    return function;
  return convert(function, callee.hasContext ? types.closure : types.pointer);
}

/// Whether a declaration has the type that the C library gives the function.
static bool fits(TypedMathFunction function, const NativeSignature &signature,
                 NativeTypes &types) {
  auto isNumber = [&](const NativeType *type) {
    return type->hasSameLeaves(*types.scalar(function.type));
  };
  return function.type.width <= 64 && !signature.hasContext &&
         signature.arguments.size() == infoOf(function.function).arity &&
         isNumber(signature.result) &&
         llvm::all_of(signature.arguments, isNumber);
}

void FunctionLowering::lowerFunctionRef() {
  NameId referenced = body.phraseOf(*op).symbol();
  FunctionId id =
      referenced ? parent.module.findFunction(referenced) : FunctionId();
  if (!id)
    return fail("the function is not declared");
  const Function &callee = parent.module[id];
  if (callee.body)
    return define({{types.pointer, {Word::pointer(parent.reach(id))}}});

  StringRef symbol = context[callee.name];
  std::optional<TypedMathFunction> math = TypedMathFunction::parse(symbol);
  absl::StatusOr<NativeSignature> declared =
      types.signatureOf(symbolTypeOf(context, callee.type));
  if (!math || !declared.ok() || !fits(*math, *declared, types))
    return fail("'" + demangledName(symbol) +
                "' has no body here, and lowered code can call out only to "
                "the C maths functions");
  std::string type = llvmTypeOf(math->type), name = "@" + math->spell();
  SmallVector<StringRef, 3> parameters(declared->arguments.size(), type);
  writer.module.declare(name, "declare " + type + " " + name + "(" +
                                  llvm::join(parameters, ", ") +
                                  ") nounwind willreturn memory(none)");
  define({{types.pointer, {Word::pointer(name)}}});
}

void FunctionLowering::lowerWitnessFunction() {
  std::optional<DerivativeKind> kind = derivativeKindOf(op->flags);
  if (!kind)
    return fail("a table holds only a JVP and a VJP");
  PhraseView phrase = body.phraseOf(*op);
  absl::StatusOr<std::string> table =
      parent.reach({phrase.symbol(), configurationOf(context, phrase)});
  if (!table.ok())
    return fail(messageOf(table.status()));
  NativeValue derivative = writer.load(
      types.pointer,
      writer.offset(Word::pointer(*table),
                    kind == DerivativeKind::VJP ? types.pointer->size : 0));
  // swiftc bundles both derivatives where it calls only one, so a missing one
  // must not trap before it is called.
  Word isMissing =
      writer.emit("i1", "icmp eq " + derivative.words[0].typed() + ", null");
  derivative.words[0] =
      writer.emit("ptr", "select " + isMissing.typed() + ", " +
                             writer.module.missingDerivative().typed() + ", " +
                             derivative.words[0].typed());
  define(derivative);
}

void FunctionLowering::lowerBundleExtract() {
  NativeValue bundle = operand();
  if (bundle.type->kind != Kind::Aggregate || bundle.type->members.size() != 3)
    return fail("the operand is not a differentiable function");
  std::optional<DerivativeKind> kind = derivativeKindOf(op->flags);
  define(bundle.member(kind ? 1 + size_t(*kind) : 0));
}

void FunctionLowering::lowerApply() {
  std::optional<NativeSignature> callee = signatureOfCallee();
  if (!callee)
    return;
  NativeValue function = calleeOperand(*callee);
  define(writer.call(function, *callee,
                     valuesAs(op->operands.drop_front(), callee->arguments)));
  // No function consumes its own context, so one forwarder serves both kinds.
  if (callee->consumesContext)
    writer.release(function);
}

void FunctionLowering::lowerPartialApply() {
  std::optional<NativeSignature> callee = signatureOfCallee();
  if (!callee)
    return;
  NativeValue function = calleeOperand(*callee);
  size_t count = op->operands.size() - 1;
  if (count > callee->parameters.size())
    return fail("there are too many operands");
  define(makeClosure(function, *callee,
                     valuesAs(op->operands.drop_front(),
                              ArrayRef(callee->arguments).take_back(count)),
                     op->has(Flag::OnStack)));
}

void FunctionLowering::lowerThinToThick() {
  std::optional<NativeSignature> callee = signatureOf(op->type);
  if (!callee)
    return;
  callee->hasContext = callee->consumesContext = false;
  define(convert(makeClosure(convert(operand(), types.pointer), *callee, {},
                             /*isOnStack=*/false),
                 lower(op->type)));
}

namespace {
/// What a closure keeps, and where.
struct ClosureLayout {
  enum class Storage : uint8_t {
    None,
    /// The one reference that is captured serves as the context.
    Itself,
    Stack,
    Heap,
  };

  /// Whether the context holds the value whose address was captured.
  bool isMovedIn(const Passed &slot) const {
    using enum Modifier;
    return !isOnStack &&
           llvm::is_contained({In, InConstant, InGuaranteed}, slot.convention);
  }

  bool isOnStack;
  /// The parameters that are captured.
  ArrayRef<Passed> slots;
  /// A tuple of the captures, and then of the callee unless it is known.
  const NativeType *contents = nullptr;
  Storage storage = Storage::None;
};
} // namespace

/// Writes the function that calls `callee` with the captures in a context.
static Word writeForwarder(ModuleWriter &module, NativeValue callee,
                           const NativeSignature &signature,
                           const ClosureLayout &layout) {
  using enum ClosureLayout::Storage;
  NativeSignature outer = signature;
  outer.arguments.pop_back_n(layout.slots.size());
  outer.hasContext = true;
  std::string name = module.freshName("closure");
  FunctionWriter writer(module, "internal ", name, outer);

  Word base = layout.storage == Heap ? writer.contentsOf(writer.context)
                                     : writer.context;
  NativeValue contents = layout.storage == Itself
                             ? NativeValue{layout.contents, {writer.context}}
                             : writer.load(layout.contents, base);
  SmallVector<NativeValue, 4> arguments = writer.arguments;
  for (auto [index, slot] : llvm::enumerate(layout.slots)) {
    NativeValue capture = contents.member(index);
    const NativeType *type = signature.arguments[arguments.size()];
    // The closure may be called again, so a callee that consumes gets a copy.
    if (slot.convention == Modifier::In) {
      if (!layout.isMovedIn(slot))
        capture = writer.load(type->pointee, capture.words[0]);
      writer.retain(capture);
    } else if (slot.convention == Modifier::Owned) {
      writer.retain(capture);
    }
    if (slot.convention == Modifier::In || layout.isMovedIn(slot)) {
      Word copy = writer.stackSlot(capture.type);
      writer.store(capture, copy);
      capture = {type, {copy}};
    }
    arguments.push_back(capture);
  }
  if (layout.contents->members.size() > layout.slots.size())
    callee = contents.member(layout.slots.size());
  writer.ret(writer.call(callee, signature, arguments));
  writer.finish();
  return Word::pointer(name);
}

NativeValue
FunctionLowering::makeClosure(const NativeValue &callee,
                              const NativeSignature &calleeSignature,
                              Values captures, bool isOnStack) {
  using enum ClosureLayout::Storage;
  ClosureLayout layout{
      isOnStack,
      ArrayRef(calleeSignature.parameters).take_back(captures.size())};
  for (auto [capture, slot] : llvm::zip(captures, layout.slots))
    if (layout.isMovedIn(slot))
      capture = writer.load(capture.type->pointee, capture.words[0]);
  if (calleeSignature.hasContext || !callee.words[0].text.starts_with("@"))
    captures.push_back(callee);
  NativeValue contents = tupleOf(captures);
  if (hasFailed)
    return {types.empty};

  layout.contents = contents.type;
  Word context = Word::pointer("null");
  if (contents.words.size() == 1 && contents.type->needsDestroying()) {
    layout.storage = Itself;
    context = contents.words[0];
  } else if (isOnStack) {
    layout.storage = Stack;
    context = writer.stackSlot(contents.type);
    writer.store(contents, context);
  } else if (!contents.words.empty()) {
    layout.storage = Heap;
    context = writer.allocate(contents.type);
    writer.store(contents, writer.contentsOf(context));
  }
  return {isOnStack ? types.borrowedClosure : types.closure,
          {writeForwarder(writer.module, callee, calleeSignature, layout),
           context}};
}
