// The syntax of LLVM IR.

#include "IRWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;
using namespace witness::lower;

namespace {
struct RuntimeInfo {
  StringRef name;
  IRType result;
  std::initializer_list<IRType> parameters;
  StringRef attributes;
};
} // namespace

static constexpr RuntimeInfo runtimeInfos[] = {
#define RUNTIME_VOID voidType
#define RUNTIME_SIZE sizeType
#define RUNTIME_POINTER pointerType
#define RUNTIME_TEXT pointerType
#define RUNTIME_TYPE pointerType
#define RUNTIME_ACTION pointerType
#define RUNTIME_VISITOR pointerType
#define LIST(...) __VA_ARGS__
#define RUNTIME(Id, name, result, parameters, attributes)                      \
  {#name, result, {LIST parameters}, attributes},
#include "witness/Runtime/Runtime.def"
};

std::string IRType::spell() const {
  if (lanes)
    return "<" + llvm::utostr(lanes) + " x " + lane().spell() + ">";
  switch (kind) {
  case Kind::Void:
    return "void";
  case Kind::Integer:
    return "i" + llvm::utostr(bits);
  case Kind::Float:
    return bits == 16   ? "half"
           : bits == 32 ? "float"
           : bits == 64 ? "double"
           : bits == 80 ? "x86_fp80"
                        : "fp128";
  case Kind::Pointer:
    return "ptr";
  case Kind::Overflowing:
    return "{ i" + llvm::utostr(bits) + ", i1 }";
  }
  llvm_unreachable("every kind is handled");
}

std::string IRType::overload() const {
  return "." + (lanes ? "v" + llvm::utostr(lanes) : "") +
         (is(Kind::Float) ? "f" : "i") + llvm::utostr(bits);
}

static Word splat(IRType type, std::string lane) {
  if (!type.lanes)
    return {type, std::move(lane)};
  return {type,
          "<" +
              llvm::join(SmallVector<std::string>(
                             type.lanes, type.lane().spell() + " " + lane),
                         ", ") +
              ">"};
}

Word Word::integer(IRType type, int64_t value) {
  return splat(type, llvm::itostr(llvm::SignExtend64(
                         value, std::clamp(type.bits, 1U, 64U))));
}

Word Word::number(IRType type, Scalar value) {
  llvm::APInt bits = value.asBits();
  std::string digits = llvm::toString(bits, 10, /*Signed=*/true);
  return splat(type, value.type.isFloat
                         ? "bitcast (i" + llvm::utostr(bits.getBitWidth()) +
                               " " + digits + " to " + type.lane().spell() + ")"
                         : digits);
}

Word Word::zero(IRType type) {
  return {type, type == pointerType ? "null" : "zeroinitializer"};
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

std::string lower::spellBytes(StringRef bytes) {
  return "[" + llvm::utostr(bytes.size()) + " x i8] c\"" + escape(bytes) + "\"";
}

static std::string listOf(ArrayRef<Word> words) {
  return llvm::join(llvm::map_range(words, std::mem_fn(&Word::typed)), ", ");
}

static Word declareFunction(ModuleWriter &module, IRType result,
                            const Twine &symbol, ArrayRef<IRType> parameters,
                            StringRef attributes) {
  std::string name = globalName(symbol);
  if (!module.isDeclared(name))
    module.declare(
        name,
        "declare " + result.spell() + " " + name + "(" +
            llvm::join(llvm::map_range(parameters, std::mem_fn(&IRType::spell)),
                       ", ") +
            ")" + (attributes.empty() ? "" : " ") + attributes);
  return Word::pointer(name);
}

void ModuleWriter::declare(StringRef name, const Twine &line) {
  if (declared.insert(name).second)
    globals += (line + "\n").str();
}

std::string ModuleWriter::freshName(StringRef role) {
  return globalName(role + " " + Twine(numNames++));
}

Word ModuleWriter::string(StringRef bytes) {
  auto [entry, isNew] = strings.try_emplace(bytes);
  if (isNew) {
    std::string name = freshName("string");
    declare(name, name + " = private unnamed_addr constant " +
                      spellBytes(bytes.str() + '\0'));
    entry->second = Word::pointer(name);
  }
  return entry->second;
}

Word ModuleWriter::runtime(RuntimeFunction function) {
  const RuntimeInfo &info = runtimeInfos[size_t(function)];
  return declareFunction(*this, info.result, info.name, info.parameters,
                         info.attributes);
}

std::string ModuleWriter::finish() const {
  // The number of an access's tag is its AliasClass. The tree is Clang's, so
  // that it also holds for the runtime once that is inlined.
  return globals + functions + R"(
!0 = !{!"omnipotent char", !3, i64 0}
!1 = !{!4, !4, i64 0}
!2 = !{!5, !5, i64 0}
!3 = !{!"Simple C/C++ TBAA"}
!4 = !{!"long", !0, i64 0}
!5 = !{!"Swift data", !0, i64 0}
)";
}

void FunctionWriter::finish(StringRef linkage, const Twine &name,
                            const Word &result) {
  llvm::raw_string_ostream os(module.functions);
  os << "\ndefine " << linkage << result.attributes << result.type.spell()
     << ' ' << name << '(' << listOf(parameters) << ") " << module.attributes
     << " {\n";
  for (const Block &block : blocks) {
    if (!block.isReached)
      continue;
    os << block.label << ":\n" << std::exchange(slots, "");
    for (const Block::Phi &phi : block.phis)
      os << "  " << phi.word.text << " = phi " << phi.word.type.spell()
         << phi.incoming << '\n';
    os << block.code;
  }
  os << "}\n";
}

Word FunctionWriter::addParameter(IRType type, StringRef attributes) {
  Word word = freshWord(type);
  parameters.push_back({type, word.text, attributes});
  return word;
}

FunctionWriter::Block *FunctionWriter::addBlock() {
  return &blocks.emplace_back(Block{.label = "b" + llvm::utostr(blocks.size()),
                                    .isReached = blocks.empty()});
}

Word FunctionWriter::addPhi(Block *block, IRType type) {
  return block->phis.emplace_back(Block::Phi{freshWord(type)}).word;
}

void FunctionWriter::jump(Block *target, ArrayRef<Word> arguments) {
  for (auto [phi, argument] : llvm::zip(target->phis, arguments))
    phi.incoming += (phi.incoming.empty() ? " [ " : ", [ ") + argument.text +
                    ", %" + current->label + " ]";
  target->isReached = true;
  emit("br label %" + target->label);
}

void FunctionWriter::branch(const Word &condition, Block *ifTrue,
                            Block *ifFalse) {
  ifTrue->isReached = ifFalse->isReached = true;
  emit("br " + condition.typed() + ", label %" + ifTrue->label + ", label %" +
       ifFalse->label);
}

void FunctionWriter::when(const Word &condition, function_ref<void()> arm) {
  Block *taken = addBlock(), *after = addBlock();
  branch(condition, taken, after);
  current = taken;
  arm();
  jump(after);
  current = after;
}

void FunctionWriter::repeat(const Word &count,
                            function_ref<void(const Word &)> body) {
  Block *header = addBlock(), *turn = addBlock(), *after = addBlock();
  Word index = addPhi(header, sizeType);
  jump(header, Word::size(0));
  current = header;
  branch(compare("icmp slt", index, count), turn, after);
  current = turn;
  body(index);
  jump(header, binary("add nuw nsw", index, Word::size(1)));
  current = after;
}

void FunctionWriter::ret(const Word &result) {
  emit(result.type == voidType ? "ret void" : "ret " + result.typed());
}

void FunctionWriter::trap(StringRef reason) {
  callRuntime(RuntimeFunction::Fail, module.string(reason));
  emit("unreachable");
}

void FunctionWriter::trapIf(const Word &condition, StringRef reason) {
  auto [entry, isNew] = traps.try_emplace(reason);
  if (isNew)
    entry->second = addBlock();
  Block *success = addBlock();
  branch(condition, entry->second, success);
  if (isNew) {
    current = entry->second;
    trap(reason);
  }
  current = success;
}

void FunctionWriter::emit(const Twine &instruction) {
  llvm::raw_string_ostream(current->code) << "  " << instruction << '\n';
}

Word FunctionWriter::emit(IRType type, const Twine &instruction) {
  if (type == voidType) {
    emit(instruction);
    return {};
  }
  Word result = freshWord(type);
  emit(result.text + " = " + instruction);
  return result;
}

Word FunctionWriter::binary(StringRef operation, const Word &x, const Word &y) {
  return emit(x.type, operation + " " + x.typed() + ", " + y.text);
}

Word FunctionWriter::compare(StringRef predicate, const Word &x,
                             const Word &y) {
  return emit(x.type.withBits(1), predicate + " " + x.typed() + ", " + y.text);
}

Word FunctionWriter::select(const Word &condition, const Word &ifTrue,
                            const Word &ifFalse) {
  return emit(ifTrue.type, "select " + listOf({condition, ifTrue, ifFalse}));
}

Word FunctionWriter::extractLane(const Word &vector, const Word &index) {
  return emit(vector.type.lane(), "extractelement " + listOf({vector, index}));
}

Word FunctionWriter::insertLane(const Word &vector, const Word &lane,
                                const Word &index) {
  return emit(vector.type, "insertelement " + listOf({vector, lane, index}));
}

Word FunctionWriter::cast(StringRef operation, const Word &word, IRType type) {
  return word.type == type ? word
                           : emit(type, operation + " " + word.typed() +
                                            " to " + type.spell());
}

Word FunctionWriter::resize(const Word &word, IRType type, bool isSigned) {
  bool isFloat = type.is(IRType::Kind::Float);
  StringRef widen = isFloat    ? "fpext"
                    : isSigned ? "sext"
                               : "zext",
            narrow = isFloat ? "fptrunc" : "trunc";
  return cast(word.type.bits < type.bits ? widen : narrow, word, type);
}

Word FunctionWriter::toBits(const Word &word) {
  return cast(word.type == pointerType ? "ptrtoint" : "bitcast",
              resize(word, word.type.stored()),
              IRType::integer(8 * word.type.size()));
}

Word FunctionWriter::fromBits(const Word &bits, IRType type) {
  return resize(cast(type == pointerType ? "inttoptr" : "bitcast",
                     resize(bits, IRType::integer(8 * type.size())),
                     type.stored()),
                type);
}

Word FunctionWriter::call(const Word &result, const Word &callee,
                          ArrayRef<Word> arguments) {
  return emit(result.type, "call " + result.attributes + result.type.spell() +
                               " " + callee.text + "(" + listOf(arguments) +
                               ")");
}

Word FunctionWriter::callExternal(IRType result, const Twine &name,
                                  ArrayRef<Word> arguments,
                                  StringRef attributes) {
  SmallVector<IRType> types(
      llvm::map_range(arguments, std::mem_fn(&Word::type)));
  return call({result},
              declareFunction(module, result, name, types, attributes),
              arguments);
}

Word FunctionWriter::callRuntime(RuntimeFunction function,
                                 ArrayRef<Word> arguments) {
  return call({runtimeInfos[size_t(function)].result}, module.runtime(function),
              arguments);
}

Word FunctionWriter::stackSlot(uint32_t size, uint32_t alignment) {
  Word slot = freshWord(pointerType);
  llvm::raw_string_ostream(slots) << "  " << slot.text << " = alloca [" << size
                                  << " x i8], align " << alignment << '\n';
  return slot;
}

Word FunctionWriter::offset(const Word &pointer, int64_t bytes) {
  return bytes
             ? emit(pointerType, "getelementptr inbounds i8, " +
                                     pointer.typed() + ", i64 " + Twine(bytes))
             : pointer;
}

Word FunctionWriter::element(const Word &pointer, const Word &index,
                             uint32_t stride) {
  return emit(pointerType, "getelementptr [" + Twine(stride) + " x i8], " +
                               pointer.typed() + ", " + index.typed());
}

Word FunctionWriter::alignUp(const Word &size, uint32_t alignment) {
  return binary("and", binary("add", size, Word::size(alignment - 1)),
                Word::size(-int64_t(alignment)));
}

/// Whatever its address, a float is no part of an object's header.
static std::string accessOf(IRType type, const Address &address,
                            uint32_t alignment) {
  AliasClass aliasClass =
      type.is(IRType::Kind::Float) ? AliasClass::Data : address.aliasClass;
  return address.pointer.typed() + ", align " + llvm::utostr(alignment) +
         (aliasClass == AliasClass::Any
              ? ""
              : ", !tbaa !" + llvm::utostr(unsigned(aliasClass)));
}

Word FunctionWriter::loadWord(IRType type, const Address &address,
                              uint32_t alignment) {
  return resize(emit(type.stored(), "load " + type.stored().spell() + ", " +
                                        accessOf(type, address, alignment)),
                type);
}

void FunctionWriter::storeWord(const Word &word, const Address &address,
                               uint32_t alignment) {
  Word stored = resize(word, word.type.stored());
  emit("store " + stored.typed() + ", " +
       accessOf(word.type, address, alignment));
}

void FunctionWriter::moveBytes(const Word &to, const Word &from,
                               const Word &size) {
  callExternal(voidType, "llvm.memmove.p0.p0.i64",
               {to, from, size, Word::zero(flagType)});
}
