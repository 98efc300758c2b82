// The syntax of LLVM IR, the calling convention, and calls of the runtime.

#include "IRWriter.h"
#include "witness/Runtime/Runtime.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;
using namespace witness::lower;

namespace {
struct RuntimeInfo {
  StringRef name, result;
  std::array<StringRef, 3> parameters;
  StringRef resultAttributes, attributes;
};
} // namespace

static constexpr RuntimeInfo runtime[] = {
#define RUNTIME_VOID "void"
#define RUNTIME_SIZE "i64"
#define RUNTIME_POINTER "ptr"
#define RUNTIME_TEXT "ptr"
#define RUNTIME_DESTROYER "ptr"
#define LIST(...) __VA_ARGS__
#define RUNTIME(Id, name, result, parameters, resultAttributes, attributes)    \
  {#name, result, {LIST parameters}, resultAttributes, attributes},
#include "witness/Runtime/Runtime.def"
};

NativeValue NativeValue::zero(const NativeType *type) {
  NativeValue value{type};
  for (const Leaf &leaf : type->leaves)
    value.words.push_back(
        {leaf.llvmType, leaf.llvmType == "ptr" ? "null" : "zeroinitializer"});
  return value;
}

NativeValue NativeValue::member(size_t index) const {
  NativeValue part{type->members[index].type};
  for (uint32_t leaf : type->members[index].leaves)
    part.words.push_back(words[leaf]);
  return part;
}

static std::string escape(StringRef bytes) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::printEscapedString(bytes, os);
  return text;
}

std::string lower::globalName(const Twine &name) {
  return "@\"" + escape(name.str()) + "\"";
}

void ModuleWriter::declare(StringRef name, const Twine &line) {
  if (declared.insert(name).second)
    globals += (line + "\n").str();
}

std::string ModuleWriter::freshName(StringRef role) {
  return ("@\"" + role + " " + Twine(numNames++) + "\"").str();
}

Word ModuleWriter::string(StringRef bytes) {
  auto [entry, isNew] = strings.try_emplace(bytes);
  if (isNew) {
    std::string name = freshName("string");
    declare(name, name + " = private unnamed_addr constant [" +
                      Twine(bytes.size() + 1) + " x i8] c\"" + escape(bytes) +
                      "\\00\"");
    entry->second = Word::pointer(name);
  }
  return entry->second;
}

Word ModuleWriter::destroyerOf(const NativeType *type) {
  if (!type->needsDestroying())
    return Word::pointer("null");
  auto [entry, isNew] = destroyers.try_emplace(type);
  if (isNew) {
    entry->second = Word::pointer(freshName("destroy"));
    NativeType nothing;
    FunctionWriter writer(*this, "internal ", entry->second.text,
                          {.result = &nothing, .hasContext = true});
    writer.release(writer.load(type, writer.context));
    writer.ret({&nothing});
    writer.finish();
  }
  return entry->second;
}

Word ModuleWriter::missingDerivative() {
  std::string name = globalName("missing derivative");
  if (declared.insert(name).second) {
    NativeType nothing;
    FunctionWriter writer(*this, "internal ", name, {.result = &nothing});
    writer.trap("the witness lacks this derivative");
    writer.finish();
  }
  return Word::pointer(name);
}

std::string ModuleWriter::finish() const { return globals + functions; }

/// Arm's own convention leaves the upper bits of a narrow integer undefined,
/// and LLVM would rely on an attribute all the same. Apple's extends them.
#if defined(__aarch64__) && !defined(__APPLE__)
static constexpr bool platformExtends = false;
#else
static constexpr bool platformExtends = true;
#endif

/// Empty, or ends in a space.
static std::string attributeOf(const Leaf &leaf) {
  if (!platformExtends || leaf.extension == Extension::None)
    return "";
  return leaf.extension == Extension::Sign ? "signext " : "zeroext ";
}

static std::string resultTypeOf(const NativeSignature &signature) {
  ArrayRef<Leaf> leaves = signature.result->leaves;
  return leaves.size() == 1 ? attributeOf(leaves[0]) + leaves[0].llvmType
                            : "void";
}

/// Serves definitions and calls alike, since their attributes must agree.
static std::string parameterList(const NativeSignature &signature,
                                 const Word &result,
                                 ArrayRef<NativeValue> arguments,
                                 const Word &context) {
  SmallVector<std::string> parameters;
  if (signature.hasIndirectResult())
    parameters.push_back(result.typed());
  for (auto [type, argument] : llvm::zip_equal(signature.arguments, arguments))
    for (auto [leaf, word] : llvm::zip(type->leaves, argument.words))
      parameters.push_back(word.type + " " + attributeOf(leaf) + word.text);
  if (signature.hasContext)
    parameters.push_back(context.typed());
  return llvm::join(parameters, ", ");
}

FunctionWriter::FunctionWriter(ModuleWriter &module, StringRef linkage,
                               StringRef name, const NativeSignature &signature)
    : module(module) {
  for (const NativeType *type : signature.arguments)
    arguments.push_back(freshValue(type));
  header =
      ("\ndefine " + linkage + resultTypeOf(signature) + " " + name + "(" +
       parameterList(signature, Word::pointer("%result"), arguments, context) +
       ") nounwind {\nentry:\n")
          .str();
}

void FunctionWriter::finish() { module.functions += header + body + "}\n"; }

void FunctionWriter::emit(const Twine &instruction) {
  body += ("  " + instruction + "\n").str();
}

Word FunctionWriter::emit(StringRef type, const Twine &instruction) {
  Word result = freshWord(type);
  emit(result.text + " = " + instruction);
  return result;
}

Word FunctionWriter::freshWord(StringRef type) {
  return {type.str(), "%v" + llvm::utostr(numNames++)};
}

NativeValue FunctionWriter::freshValue(const NativeType *type) {
  NativeValue value{type};
  for (const Leaf &leaf : type->leaves)
    value.words.push_back(freshWord(leaf.llvmType));
  return value;
}

std::string FunctionWriter::freshLabel() {
  return "l" + llvm::utostr(numNames++);
}

void FunctionWriter::startBlock(StringRef label) {
  currentLabel = label;
  body += currentLabel + ":\n";
}

Word FunctionWriter::callExternal(StringRef result, StringRef name,
                                  ArrayRef<Word> arguments,
                                  StringRef attributes,
                                  StringRef resultAttributes) {
  std::string callee = (result + " @" + name + "(").str();
  module.declare(
      globalName(name),
      "declare " + resultAttributes + (resultAttributes.empty() ? "" : " ") +
          callee +
          llvm::join(llvm::map_range(arguments, std::mem_fn(&Word::type)),
                     ", ") +
          ")" + (attributes.empty() ? "" : " ") + attributes);
  std::string call =
      "call " + callee +
      llvm::join(llvm::map_range(arguments, std::mem_fn(&Word::typed)), ", ") +
      ")";
  if (result != "void")
    return emit(result, call);
  emit(call);
  return {};
}

Word FunctionWriter::callRuntime(RuntimeFunction function,
                                 ArrayRef<Word> arguments) {
  const RuntimeInfo &info = runtime[size_t(function)];
  SmallVector<Word, 3> passed;
  for (auto [type, argument] : llvm::zip(info.parameters, arguments))
    passed.push_back({type.str(), argument.text});
  return callExternal(info.result, info.name, passed, info.attributes,
                      info.resultAttributes);
}

NativeValue FunctionWriter::call(const NativeValue &callee,
                                 const NativeSignature &signature,
                                 ArrayRef<NativeValue> arguments) {
  const NativeType *type = signature.result;
  Word slot = signature.hasIndirectResult() ? stackSlot(type) : Word();
  std::string call =
      "call " + resultTypeOf(signature) + " " + callee.words[0].text + "(" +
      parameterList(signature, slot, arguments, callee.words.back()) + ")";
  if (type->leaves.size() == 1)
    return {type, {emit(type->leaves[0].llvmType, call)}};
  emit(call);
  return load(type, slot);
}

void FunctionWriter::ret(const NativeValue &result) {
  if (result.words.size() == 1)
    return emit("ret " + result.words[0].typed());
  store(result, Word::pointer("%result"));
  emit("ret void");
}

void FunctionWriter::branch(const Word &condition, StringRef ifTrue,
                            StringRef ifFalse) {
  emit("br " + condition.typed() + ", label %" + ifTrue + ", label %" +
       ifFalse);
}

void FunctionWriter::trap(StringRef reason) {
  callRuntime(RuntimeFunction::Fail, module.string(reason));
  emit("unreachable");
}

void FunctionWriter::trapIf(const Word &condition, StringRef reason) {
  std::string failure = freshLabel(), success = freshLabel();
  branch(condition, failure, success);
  startBlock(failure);
  trap(reason);
  startBlock(success);
}

Word FunctionWriter::stackSlot(const NativeType *type) {
  Word slot = freshWord("ptr");
  header += ("  " + slot.text + " = alloca [" + Twine(type->size) +
             " x i8], align " + Twine(type->alignment) + "\n")
                .str();
  return slot;
}

Word FunctionWriter::allocate(const NativeType *contents) {
  return callRuntime(RuntimeFunction::Allocate, {Word::size(contents->size),
                                                 module.destroyerOf(contents)});
}

Word FunctionWriter::contentsOf(const Word &object) {
  return offset(object, WITNESS_RT_HEADER_SIZE);
}

Word FunctionWriter::offset(const Word &address, uint32_t bytes) {
  return bytes == 0
             ? address
             : emit("ptr", "getelementptr inbounds i8, " + address.typed() +
                               ", i64 " + Twine(bytes));
}

NativeValue FunctionWriter::load(const NativeType *type, const Word &address) {
  NativeValue value{type};
  for (const Leaf &leaf : type->leaves)
    value.words.push_back(
        emit(leaf.llvmType, "load " + leaf.llvmType + ", " +
                                offset(address, leaf.offset).typed() +
                                ", align " + Twine(leaf.size)));
  return value;
}

void FunctionWriter::store(const NativeValue &value, const Word &address) {
  for (auto [leaf, word] : llvm::zip(value.type->leaves, value.words))
    emit("store " + word.typed() + ", " + offset(address, leaf.offset).typed() +
         ", align " + Twine(leaf.size));
}

void FunctionWriter::count(RuntimeFunction function, const NativeValue &value) {
  for (auto [leaf, word] : llvm::zip(value.type->leaves, value.words))
    if (leaf.isCounted && word.text != "null")
      callRuntime(function, word);
}

void FunctionWriter::retain(const NativeValue &value) {
  count(RuntimeFunction::Retain, value);
}

void FunctionWriter::release(const NativeValue &value) {
  count(RuntimeFunction::Release, value);
}
