// Sums up what the text does not decide, as one warning.

#include "Unchecked.h"
#include "DerivativeCheck.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

void Unchecked::blame(StringRef name, Cause cause) {
  if (seen.insert(name).second)
    causes.emplace_back(name, cause);
}

void Unchecked::add(Subject subject, Location location, StringRef name,
                    Cause cause) {
  tallies[size_t(subject)].add({1, location});
  blame(name, cause);
}

void Unchecked::addExcused(ArrayRef<Diagnostic> errors, StringRef condition) {
  const Diagnostic &first = errors.front();
  tallies[size_t(Subject::Error)] = {errors.size(), first.location};
  excuses = {{first.location, first.message},
             {{}, "that is an error unless " + condition.str()}};
}

void Unchecked::append(const Unchecked &later) {
  assert(later.excuses.empty() && "errors are excused for a whole module");
  for (size_t subject = 0; subject < tallies.size(); ++subject)
    tallies[subject].add(later.tallies[subject]);
  for (const auto &[name, cause] : later.causes)
    blame(name, cause);
}

std::string Unchecked::describeSubjects() const {
  static constexpr std::pair<StringRef, StringRef> wordings[] = {
      {"the types of ", "derivative pair"},
      {"", "witness key"},
      {"", "possible error"},
      {"", "witness signature"},
      {"", "instruction"},
      {"", "lifetime"}};
  SmallVector<std::string> parts;
  for (auto [tally, wording] : llvm::zip_equal(tallies, wordings))
    if (tally.count)
      parts.push_back(wording.first.str() +
                      counted(tally.count, wording.second));
  return llvm::join(parts, " and ");
}

static std::string listBriefly(ArrayRef<std::string> names) {
  constexpr size_t shown = 6;
  return llvm::join(names.take_front(shown), ", ") +
         (names.size() > shown
              ? " and " + llvm::utostr(names.size() - shown) + " more"
              : "");
}

void Unchecked::report(Diagnostics &diagnostics, bool isStrict) const {
  auto gravest =
      llvm::find_if(tallies, [](const Tally &tally) { return tally.count; });
  if (gravest == tallies.end())
    return;
  static constexpr const char *explanations[] = {
      "no declaration was seen of {0}; give the SIL or .wmod that has it with "
      "-I, unless it is inside a function",
      "{0} can mean more than one type, since SIL does not print modules",
      "SIL does not say which type {0} is",
      "the conformance or a member of {0} may be in a file that -I could give, "
      "or library evolution may hide its layout",
      "the signature of {0} has too many requirements to tell which follow "
      "from others, so another spelling of it may count as another key",
      "the members of {0} are not known, since SIL prints neither the "
      "declarations of other files nor the modules of types",
      "nothing is known about what {0} takes and gives",
      "only the syntax of {0} and the values that it uses are checked",
      "{0} may or may not end the lifetimes of its operands, so a leak of one "
      "would be missed",
      "a value or a stack slot in {0} has too many parts to follow the "
      "lifetimes of all",
      "{0} has too many paths that end in 'unreachable' to follow the "
      "lifetimes on all"};

  SmallVector<std::string> all, byCause[std::size(explanations)];
  for (const auto &[name, cause] : causes) {
    all.push_back("'" + name + "'");
    byCause[size_t(cause)].push_back(all.back());
  }

  Diagnostics one;
  Diagnostic &diagnostic =
      one.report(Diag::Unchecked, gravest->first, describeSubjects(),
                 all.empty() ? "the text can be read in two ways"
                             : "too little is known about " + listBriefly(all));
  for (auto [names, explanation] : llvm::zip(byCause, explanations))
    if (!names.empty())
      diagnostic.note({}, explanation, listBriefly(names));
  llvm::append_range(diagnostic.notes, excuses);
  if (isStrict && &*gravest <= &tallies[size_t(Subject::Error)])
    diagnostic.severity = Severity::Error;
  diagnostics.add(std::move(diagnostic));
}
