// Finds the wrappers that may run in our own process.

#include "HarmlessCode.h"
#include "CFunction.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

/// They end promptly, and touch nothing but `errno` and their arguments.
static constexpr StringRef mathFunctions[] = {
    "acos",      "acosh",     "asin",    "asinh",     "atan",   "atan2",
    "atanh",     "cbrt",      "ceil",    "copysign",  "cos",    "cosh",
    "erf",       "erfc",      "exp",     "exp10",     "exp2",   "expm1",
    "fabs",      "fdim",      "floor",   "fma",       "fmax",   "fmin",
    "fmod",      "frexp",     "hypot",   "ilogb",     "j0",     "j1",
    "ldexp",     "lgamma_r",  "llrint",  "llround",   "log",    "log10",
    "log1p",     "log2",      "logb",    "lrint",     "lround", "modf",
    "nearbyint", "nextafter", "pow",     "remainder", "remquo", "rint",
    "round",     "roundeven", "scalbln", "scalbn",    "sin",    "sincos",
    "sinh",      "sqrt",      "tan",     "tanh",      "tgamma", "trunc",
    "y0",        "y1"};
/// Besides those named after the functions above.
static constexpr StringRef harmlessIntrinsics[] = {
    "abs",    "bswap", "ctlz", "ctpop",   "cttz",   "fmuladd",
    "fshl",   "fshr",  "is",   "maximum", "maxnum", "minimum",
    "minnum", "powi",  "smax", "smin",    "umax",   "umin"};
static constexpr StringRef harmlessOpcodes[] = {
    "add",    "and",     "ashr",   "bitcast", "extractvalue", "fadd",
    "fcmp",   "fdiv",    "fmul",   "fneg",    "fpext",        "fptosi",
    "fptoui", "fptrunc", "freeze", "frem",    "fsub",         "icmp",
    "lshr",   "mul",     "or",     "phi",     "ret",          "select",
    "sext",   "shl",     "sitofp", "sub",     "trunc",        "uitofp",
    "xor",    "zext"};
static constexpr StringRef scalarTypes[] = {
    "i8", "i16", "i32", "i64", "half", "float", "double", "x86_fp80", "fp128"};

/// How many pointers a harmless function takes; none for any other function.
static std::optional<size_t> pointersTakenBy(StringRef callee) {
  if (callee.consume_front("llvm.")) {
    StringRef family = callee.split('.').first;
    return llvm::is_contained(mathFunctions, family) ||
                   llvm::is_contained(harmlessIntrinsics, family)
               ? std::optional(0)
               : std::nullopt;
  }
  // The letter of the precision comes before `_r`, as in `lgammaf_r`.
  std::string suffix = callee.consume_back("_r") ? "_r" : "";
  std::string name = callee.str() + suffix;
  if (!llvm::is_contained(mathFunctions, name) &&
      (callee.consume_back("f") || callee.consume_back("l")))
    name = callee.str() + suffix;
  if (!llvm::is_contained(mathFunctions, name))
    return std::nullopt;
  return name == "sincos"
             ? 2
             : llvm::is_contained({"frexp", "lgamma_r", "modf", "remquo"},
                                  StringRef(name));
}

static StringRef functionNameIn(StringRef line) {
  return line.split('@').second.split('(').first;
}

/// Drops metadata, comments and attribute groups, which name what the extracted
/// module lacks, such as instruction sets that this processor may lack too.
static StringRef withoutAnnotations(StringRef line) {
  return line.take_front(line.find_first_of("!;#")).rtrim(", ");
}

PrintedIR::PrintedIR(StringRef text) {
  SmallVector<StringRef, 0> *body = nullptr;
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.starts_with("target "))
      target += line.str() + "\n";
    else if (line.starts_with("declare "))
      declarations[functionNameIn(line)] = withoutAnnotations(line);
    else if (line.starts_with("define "))
      body = &bodies[functionNameIn(line)];
    else if (line == "}")
      body = nullptr;
    else if (body && !withoutAnnotations(line).empty())
      body->push_back(withoutAnnotations(line));
  }
}

namespace {
/// Judges the lines of one wrapper, in order.
class HarmCheck {
public:
  HarmCheck(const PrintedIR &module, size_t argumentCount)
      : module(module), argumentCount(argumentCount) {
    for (size_t index = 0; index < 2 + maxCPointers; ++index)
      slots.insert("%" + std::to_string(index));
  }

  bool accepts(StringRef line);

  SmallVector<StringRef> callees;

private:
  bool acceptsCall(StringRef line, ArrayRef<StringRef> words);

  const PrintedIR &module;
  size_t argumentCount;
  /// The values that point to a whole CValue.
  llvm::StringSet<> slots;
  llvm::StringSet<> earlierBlocks;
};
} // namespace

// %5 = tail call double @lgamma_r(double noundef %3, ptr noundef nonnull %2)
bool HarmCheck::acceptsCall(StringRef line, ArrayRef<StringRef> words) {
  StringRef callee = functionNameIn(line);
  size_t pointers = llvm::count(words, "ptr");
  size_t slotsPassed = llvm::count_if(
      words, [&](StringRef word) { return slots.contains(word); });
  callees.push_back(callee);
  return line.count('@') == 1 && module.declares(callee) &&
         !llvm::is_contained(words, "asm") && slotsPassed == pointers &&
         pointersTakenBy(callee) == pointers;
}

bool HarmCheck::accepts(StringRef line) {
  if (line.consume_back(":"))
    return earlierBlocks.insert(("%" + line).str()).second;
  SmallVector<StringRef> all;
  llvm::SplitString(line, all, " ,()");
  ArrayRef<StringRef> words = all;
  StringRef result;
  if (words.size() > 2 && words[1] == "=") {
    result = words[0];
    words = words.drop_front(2);
  }
  if (words.size() < 2 || llvm::is_contained(words, "poison") ||
      llvm::is_contained(words, "undef"))
    return false;
  StringRef opcode = words[0];
  if (opcode == "call" || opcode == "tail")
    return acceptsCall(line, words);
  if (line.contains('@') || line.contains('<'))
    return false;

  // load double, ptr %2, align 8
  // store double %4, ptr %1, align 8
  if (opcode == "load" || opcode == "store")
    return words.size() == (opcode == "load" ? 6 : 7) &&
           llvm::is_contained(scalarTypes, words[1]) &&
           slots.contains(words.end()[-3]);
  // getelementptr inbounds i8, ptr %0, i64 16
  if (size_t offset = 0; opcode == "getelementptr") {
    if (words.size() < 6 ||
        !llvm::equal(words.take_back(5).drop_back(),
                     ArrayRef<StringRef>{"i8", "ptr", "%0", "i64"}) ||
        !llvm::to_integer(words.back(), offset) || offset % sizeof(CValue) ||
        offset / sizeof(CValue) >= argumentCount)
      return false;
    slots.insert(result);
    return true;
  }
  if (opcode == "br")
    return llvm::none_of(
        words, [&](StringRef word) { return earlierBlocks.contains(word); });
  if (int64_t divisor = 0;
      llvm::is_contained({"sdiv", "srem", "udiv", "urem"}, opcode))
    return llvm::to_integer(words.back(), divisor) && divisor > 0;
  return llvm::is_contained(harmlessOpcodes, opcode) &&
         !llvm::is_contained(words, "ptr");
}

bool PrintedIR::extractIfHarmless(StringRef wrapper, size_t argumentCount) {
  auto body = bodies.find(wrapper);
  HarmCheck check(*this, argumentCount);
  if (body == bodies.end() || !llvm::all_of(body->second, [&](StringRef line) {
        return check.accepts(line);
      }))
    return false;
  callees.insert(check.callees.begin(), check.callees.end());
  extracted +=
      "define void @" + wrapper.str() + "(" +
      llvm::join(SmallVector<StringRef>(2 + maxCPointers, "ptr"), ", ") +
      ") {\n" + llvm::join(body->second, "\n") + "\n}\n";
  return true;
}

std::string PrintedIR::harmlessModule() const {
  std::string text = target + extracted;
  for (StringRef callee : callees)
    text += declarations.lookup(callee).str() + "\n";
  return text;
}
