// Takes bodies that the compiler made, changes one line so that it must be
// wrong, and expects the error that names the fault.

#include "Support.h"
#include "witness/Verify/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <random>

using namespace witness;

namespace {
struct Mutation {
  const char *name;
  /// Matches the start of an instruction, or some more of it.
  const char *pattern;
  /// What takes the place of the match; `\0` is the match itself.
  const char *replacement;
  /// The first error is one of these.
  std::vector<Diag> expected;
};

void PrintTo(const Mutation &mutation, std::ostream *os) {
  *os << mutation.name;
}

class BodyMutationTest : public test::ParsingTest,
                         public testing::WithParamInterface<Mutation> {
protected:
  std::vector<Diagnostic> check(StringRef text) {
    verify(*parse(text), diagnostics, {.strict = true});
    return diagnostics.take();
  }
};
} // namespace

/// The matches in functions with ownership whose every path leaves them, since
/// anything may leak before `unreachable`.
static std::vector<StringRef> findSites(StringRef text,
                                        const llvm::Regex &pattern) {
  std::vector<StringRef> sites;
  for (StringRef function : llvm::split(text, "\nsil ")) {
    if (!function.split('\n').first.contains("[ossa]") ||
        function.contains("\n  unreachable"))
      continue;
    for (StringRef line : llvm::split(function, '\n'))
      if (SmallVector<StringRef> groups;
          line.consume_front("  ") && pattern.match(line, &groups))
        sites.push_back(groups[0]);
  }
  return sites;
}

TEST_P(BodyMutationTest, EveryMutantIsRefused) {
  constexpr size_t fewest = 5, most = 16;
  const Mutation &mutation = GetParam();
  std::string sample = test::readSample("swift-6.3/bodies.ossa.sil");
  ASSERT_THAT(check(sample), testing::IsEmpty());

  llvm::Regex pattern(std::string("^") + mutation.pattern);
  std::vector<StringRef> sites = findSites(sample, pattern);
  ASSERT_GE(sites.size(), fewest);
  std::ranges::shuffle(sites, std::mt19937(14));
  sites.resize(std::min(sites.size(), most));
  for (StringRef site : sites) {
    std::string mutant = sample,
                changed = pattern.sub(mutation.replacement, site);
    size_t offset = site.data() - sample.data();
    mutant.replace(offset, site.size(), changed);
    std::vector<Diagnostic> errors = check(mutant);
    EXPECT_TRUE(!errors.empty() &&
                llvm::is_contained(mutation.expected, errors[0].kind))
        << "line " << StringRef(sample).take_front(offset).count('\n') + 1
        << ": " << site.str() << "\nbecame: " << changed
        << "\nerror: " << (errors.empty() ? "none" : errors[0].message);
  }
  RecordProperty("mutants", int(sites.size()));
}

static std::vector<Mutation> mutations() {
  using enum Diag;
  return {
      {"Leak", "destroy_value %[0-9]+", "", {NeverEnded}},
      {"LeakedCopy",
       "%[0-9]+ = copy_value (%[0-9]+)",
       "%extra = copy_value \\1\n\\0",
       {NeverEnded}},
      {"DoubleConsume", "destroy_value %[0-9]+", "\\0\n\\0", {UseAfterEnd}},
      {"UseAfterConsume",
       "destroy_value (%[0-9]+)",
       "\\0\nfix_lifetime \\1",
       {UseAfterEnd}},
      {"BorrowNeverEnded", "end_borrow %[0-9]+", "", {NeverEnded, MemoryState}},
      {"UseAfterBorrow",
       "end_borrow (%[0-9]+)",
       "\\0\nfix_lifetime \\1",
       {UseAfterEnd}},
      {"ConsumeWhileBorrowed",
       "destroy_value (%[0-9]+)",
       "%extra = begin_borrow \\1\n\\0\nend_borrow %extra",
       {EndedEarly}},
      {"StackNeverFreed",
       "dealloc_stack %[0-9]+",
       "",
       {NeverEnded, StackOrder}},
      {"StackOrder",
       "dealloc_stack %[0-9]+",
       "%extra = alloc_stack $Int\n\\0\ndealloc_stack %extra",
       {StackOrder}},
      {"AccessNeverEnded", "end_access %[0-9]+", "", {NeverEnded}},
      {"AccessEndedTwice", "end_access %[0-9]+", "\\0\n\\0", {UseAfterEnd}},
      {"SecondReturn",
       "return %[0-9]+",
       "cond_br undef, bb998, bb999\nbb998:\n\\0\nbb999:\n\\0",
       {RepeatedExit}},
      {"MissingCase",
       "(switch_enum(_addr)? %[0-9]+), case [^,]*(, case [^/]*[0-9] +//)",
       "\\1\\3",
       {WrongCases}},
      {"UnknownField",
       "%[0-9]+ = struct_extract %[0-9]+, #(Double|Bool)\\._value",
       "\\0s",
       {UnknownMember}},
      {"FieldOfAnotherType",
       "(%[0-9]+ = struct_extract %[0-9]+), #Double",
       "\\1, #Float",
       {UnknownMember}},
      {"FieldType", "(%[0-9]+ = struct) \\$Double ", "\\1 $Int ", {ValueType}},
      {"BuiltinName", "%[0-9]+ = builtin \"", "\\0x", {UnknownBuiltin}},
      {"BuiltinArity",
       "%[0-9]+ = builtin \"f[a-z_]+FPIEEE64\"\\((%[0-9]+)",
       "\\0, \\1",
       {CountMismatch}},
      {"BuiltinType",
       "(%[0-9]+ = builtin \"f[a-z_]+FPIEEE)64",
       "\\g<1>32",
       {ValueType}},
      {"UnknownFlag",
       "%[0-9]+ = (load|begin_access|alloc_stack) ",
       "\\0[eager] ",
       {WrongFlag}},
      {"MisplacedFlag",
       "store (%[0-9]+) to (\\[[a-z]+\\])",
       "store \\2 \\1 to",
       {WrongFlag}},
      {"MissingFlag", "(%[0-9]+ = load) \\[[a-z]+\\]", "\\1", {WrongFlag}},
  };
}

INSTANTIATE_TEST_SUITE_P(Kinds, BodyMutationTest,
                         testing::ValuesIn(mutations()),
                         testing::PrintToStringParamName());
