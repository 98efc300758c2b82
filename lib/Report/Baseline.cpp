// Reads, matches and rewrites baselines.

#include "witness/Report/Baseline.h"
#include "witness/Link/Describe.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Report/ValueNames.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <map>

using namespace witness;
using Status = WitnessCheck::Status;

static std::string collapseSpaces(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

/// Such as `scale(Double) -> Double wrt: x`. It always has types, so
/// that a new overload does not change it, and has no ordinal such as `#2`.
/// Witnesses may thus share a key, and then have an entry each.
static std::string keyOf(Program &program, const Provided<Witness> &witness) {
  const Context &context = program.context;
  StringRef symbol = context[witness->original.name];
  Demangler demangler(SymbolForms::Linker);
  llvm::SmallString<128> name;
  if (const mangle::Node *root = demangler.parse(symbol);
      !root || !appendText(*root, mangle::Wording::Types, name))
    name = symbol;

  std::string key;
  for (StringRef rest = name; !rest.empty();) {
    auto [before, after] = rest.split('#');
    key += before;
    rest = after.drop_while(llvm::isDigit);
  }
  key += " " +
         describe(context, witness->configuration,
                  nameParameters(program, witness->original, witness.module));
  // It would start a comment.
  llvm::erase(key, '#');
  return collapseSpaces(makePrintable(key));
}

Baseline::Baseline(Program &program)
    : program(program),
      header("# The outcomes that `witness-opt gradcheck --baseline` accepts.\n"
             "# Comments above or beside an entry survive --write-baseline.\n"
             "\n") {}

// line ::= (('failed' | 'skipped') key)? ('#' comment)?
Baseline::Baseline(Program &program, StringRef text, Location start,
                   Diagnostics &diagnostics)
    : program(program) {
  const char *begin = text.data();
  text.consume_front("\xEF\xBB\xBF");
  std::string comments;
  while (!text.empty() && !diagnostics.isFull()) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    line = line.rtrim();
    StringRef content = line.split('#').first.trim();
    if (content.empty()) {
      comments += line.str() + "\n";
      // A blank line sets the file's own comment apart from the first entry's.
      if (line.empty() && entries.empty())
        header += std::exchange(comments, {});
      continue;
    }
    Location location(start.index + (content.data() - begin));
    auto [outcome, key] = llvm::getToken(content);
    if (outcome != spell(Status::Failed) && outcome != spell(Status::Skipped))
      diagnostics.report(Diag::BadBaseline, location,
                         "'failed', 'skipped' or a comment after '#'");
    else if (key.empty())
      diagnostics.report(Diag::BadBaseline, location,
                         "a witness after the outcome");
    else
      entries.push_back(
          {collapseSpaces(key),
           outcome == spell(Status::Failed) ? Status::Failed : Status::Skipped,
           std::exchange(comments, {}), line.substr(line.find('#')).str(),
           location});
  }
  if (!entries.empty())
    footer = comments;
  else if (!comments.empty())
    header += comments + "\n";
}

void Baseline::ignore(const Provided<Witness> &witness) {
  ignored.insert(keyOf(program, witness));
}

std::vector<std::optional<size_t>>
Baseline::match(ArrayRef<Finding> findings) const {
  std::map<std::string, SmallVector<size_t, 1>> unmatched;
  for (auto [index, entry] : llvm::enumerate(entries))
    unmatched[entry.key].push_back(index);

  // Where a key is shared, equal outcomes pair up first, and passes last.
  std::vector<std::optional<size_t>> matches(findings.size());
  auto pairUp = [&](function_ref<bool(Status found, Status expected)> fits) {
    for (auto [match, finding] : llvm::zip(matches, findings)) {
      if (match || !finding.isSelected)
        continue;
      SmallVector<size_t, 1> &candidates =
          unmatched[keyOf(program, finding.check.witness)];
      Status found = finding.check.status;
      auto *candidate = llvm::find_if(candidates, [&](size_t index) {
        return fits(found, entries[index].status);
      });
      if (candidate != candidates.end()) {
        match = *candidate;
        candidates.erase(candidate);
      }
    }
  };
  pairUp([](Status found, Status expected) { return found == expected; });
  pairUp([](Status found, Status) { return found != Status::Passed; });
  pairUp([](Status, Status) { return true; });
  return matches;
}

void Baseline::apply(llvm::MutableArrayRef<Finding> findings,
                     Diagnostics &diagnostics, Severity severity) const {
  std::vector<const Finding *> findingOf(entries.size());
  for (auto [finding, entry] : llvm::zip(findings, match(findings))) {
    finding.isExpected = entry ? entries[*entry].status == finding.check.status
                               : !finding.isSelected;
    if (entry)
      findingOf[*entry] = &finding;
  }
  // A cause that was not selected goes with the failures that it causes.
  for (const Finding &finding : findings)
    if (finding.isSelected && !finding.isExpected)
      for (size_t cause : causesOf(findings, finding))
        findings[cause].isExpected &= findings[cause].isSelected;

  for (auto [entry, finding] : llvm::zip(entries, findingOf)) {
    if (finding ? finding->isExpected : ignored.contains(entry.key))
      continue;
    std::string why = finding ? "its outcome is now '" +
                                    spell(finding->check.status).str() + "'"
                              : "the inputs have no such witness";
    diagnostics
        .add({Diag::StaleBaseline, severity, entry.location,
              llvm::formatv(infoOf(Diag::StaleBaseline).format, why)})
        .note({}, "--write-baseline brings the file up to date");
  }
}

void Baseline::update(ArrayRef<Finding> findings) {
  std::vector<Entry> updated;
  std::vector<bool> isMatched(entries.size());
  for (auto [finding, entry] : llvm::zip(findings, match(findings))) {
    if (entry)
      isMatched[*entry] = true;
    if (!finding.isSelected || finding.check.status == Status::Passed)
      continue;
    updated.push_back(entry ? entries[*entry]
                            : Entry{keyOf(program, finding.check.witness)});
    updated.back().status = finding.check.status;
  }
  for (auto [index, entry] : llvm::enumerate(entries))
    if (!isMatched[index] && ignored.contains(entry.key))
      updated.push_back(entry);
  llvm::sort(updated, [](const Entry &left, const Entry &right) {
    return std::tie(left.status, left.key, left.location) <
           std::tie(right.status, right.key, right.location);
  });
  entries = std::move(updated);
}

void Baseline::print(raw_ostream &os) const {
  os << header;
  for (const Entry &entry : entries)
    os << entry.above << llvm::left_justify(spell(entry.status), 8) << entry.key
       << (entry.beside.empty() ? "" : "  ") << entry.beside << '\n';
  os << footer;
}
