// Rewrites instructions by patterns.

#include "Mutations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace witness;
using namespace witness::test;

namespace {
struct Rewrite {
  StringRef kind;
  llvm::Regex pattern;
  StringRef replacement;
};
} // namespace

static ArrayRef<Rewrite> rewrites() {
  // The result, the operation, its type, and the two operands.
  auto binary = [](StringRef operations) {
    return llvm::Regex((R"re(^ *(%[0-9]+) = builtin "()re" + operations +
                        R"re()_(FPIEEE[0-9]+)"\((%[0-9]+)[^,]*, (%[0-9]+).*)re")
                           .str());
  };
  static const Rewrite all[] = {
      {"sign", {"\"fadd_"}, "\"fsub_"},
      {"sign", {"\"fsub_"}, "\"fadd_"},
      {"sign", binary("fmul|fdiv"),
       R"(%a = builtin "fneg_\3"(\4) : $Builtin.\3\n)"
       R"(\1 = builtin "\2_\3"(%a, \5) : $Builtin.\3)"},
      {"dropped term", binary("fadd|fsub"),
       R"(%a = float_literal $Builtin.\3, 0x0\n)"
       R"(\1 = builtin "\2_\3"(%a, \5) : $Builtin.\3)"},
      {"dropped term", binary("fadd|fsub|fmul|fdiv"),
       R"(%a = float_literal $Builtin.\3, 0x0\n)"
       R"(\1 = builtin "fadd_\3"(\4, %a) : $Builtin.\3)"},
      {"swapped operands",
       {R"(\((%[0-9]+[^,()]*), (%[0-9]+[^,()]*)([,)]))"},
       R"((\2, \1\3)"},
      {"swapped operands",
       {R"(, (%[0-9]+[^,()]*), (%[0-9]+[^,()]*)\))"},
       R"(, \2, \1))"},
      {"index", {"\"sadd_"}, "\"ssub_"},
      {"index", {"\"ssub_"}, "\"sadd_"},
      {"index", {"(tuple_extract .*), 0( |$)"}, R"(\1, 1 )"},
      {"index", {"(tuple_extract .*), [1-9]( |$)"}, R"(\1, 0 )"}};
  return all;
}

std::vector<Mutation> test::findMutations(StringRef line) {
  std::vector<Mutation> mutations;
  for (const Rewrite &rewrite : rewrites())
    if (rewrite.pattern.match(line))
      mutations.push_back(
          {rewrite.kind, line, rewrite.pattern.sub(rewrite.replacement, line)});

  auto [head, tail] = line.split(", ");
  auto add = [&, head = head](StringRef kind, const std::string &literal) {
    mutations.push_back({kind, line, (head + ", " + literal).str()});
  };
  StringRef literal = tail.split(' ').first;
  if (int64_t number = 0; head.ends_with("integer_literal $Builtin.Int64") &&
                          !literal.getAsInteger(10, number) &&
                          number != INT64_MIN && number != INT64_MAX)
    for (int offset : {-1, 1})
      add("index", std::to_string(number + offset));
  if (uint64_t bits = 0;
      head.contains("float_literal") && !literal.getAsInteger(0, bits)) {
    // Twice as much, and about a thousandth more.
    unsigned fractionBits = head.ends_with("64") ? 52 : 23;
    for (unsigned bit : {fractionBits, fractionBits - 10})
      add("constant", "0x" + llvm::utohexstr(bits + (uint64_t(1) << bit)));
  }
  return mutations;
}
