// The search: delta debugging over the sites of each step, until no step helps.
//
// Candidates come in a fixed order, and the first interesting one wins. Threads
// only test some of the next ones ahead of time, so they change no result.

#include "witness/Frontend/Minimize.h"
#include "Steps.h"
#include "absl/container/flat_hash_set.h"
#include "witness/Support/Parallel.h"
#include "witness/Text/Parser.h"
#include "witness/Text/Printer.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/xxhash.h"

#include <atomic>

using namespace witness;

const TypedBody &Specimen::bodyAt(uint32_t position) {
  auto [entry, isNew] = bodies.try_emplace(position);
  if (isNew)
    typed.decode(module[FunctionId(module.items()[position].index)],
                 entry->second);
  return entry->second;
}

namespace {
struct Step {
  StringRef description;
  Sites (*find)(Specimen &);
};

/// Those that remove most for each test come first.
constexpr Step steps[] = {
    {"removed items", findRoots},
    {"removed items", findUnnamedItems},
    {"removed derivatives", findDerivatives},
    {"removed bodies", findBodies},
    {"removed table entries", findTableEntries},
    {"removed members", findMembers},
    {"removed debug information", findDebugInformation},
    {"removed branches", findBranches},
    {"emptied blocks", findBlocks},
    {"joined blocks", findStraightEdges},
    {"removed instructions", findUnusedInstructions},
    {"replaced values", findResultsLikeFirst},
    {"removed instructions", findInstructions},
    {"replaced values", findResultsLikeNearest},
    {"removed block arguments", findUnusedArguments},
    {"removed instructions", findDefinitions},
    {"removed debug information", findLocations},
    {"removed items", findItems},
    {"simplified declarations", findDeclarationDetails},
};

/// The run of sites to try next. Runs get shorter by halves.
struct Cursor {
  /// Returns false if no run is left.
  bool settle(size_t numSites) {
    length = std::min(length, numSites);
    if (start >= numSites) {
      start = 0;
      length = length > 1 ? (length + 1) / 2 : 0;
    }
    return length > 0;
  }

  size_t start = 0, length = SIZE_MAX;
};

struct Version {
  explicit Version(CandidateDraft draft)
      : memory(std::move(draft.memory)), module(draft.finish()),
        text(printToString(*module)), numLines(llvm::count(text, '\n')) {}

  /// Each accepted step makes this less, so the search ends.
  std::pair<size_t, size_t> size() const { return {numLines, text.size()}; }
  uint64_t hash() const { return llvm::xxh3_64bits(text); }

  /// Has the bodies that it does not share with the version before it.
  std::unique_ptr<Context> memory;
  std::unique_ptr<Module> module;
  std::string text;
  size_t numLines;
  Cursor cursor;
};

class Minimizer {
public:
  Minimizer(const Module &input, InterestTest test,
            const MinimizeOptions &options)
      : test(test), options(options),
        maxWidth(options.threads
                     ? options.threads
                     : llvm::hardware_concurrency().compute_thread_count()),
        best(CandidateDraft(input)) {}

  absl::StatusOr<std::unique_ptr<Module>> run();

private:
  bool verifies(const Module &module) const;
  bool isReadable(StringRef text) const;
  bool isWorthTesting(const Version &candidate);
  std::vector<Version> nextCandidates(const Sites &sites, Cursor &cursor);
  Version *findInteresting(llvm::MutableArrayRef<Version> candidates);
  void accept(Version &candidate, StringRef step);
  bool apply(const Step &step);
  void renumber();

  InterestTest test;
  const MinimizeOptions &options;
  const size_t maxWidth;
  /// How many to test at once. All after an interesting one are wasted, so it
  /// grows only while none is.
  size_t width = 1;
  Version best;
  std::optional<Specimen> specimen;
  Reading reading;
  bool mustVerify = false;
  absl::flat_hash_set<uint64_t> rejected;
  size_t numTests = 0;
  absl::Status status;
};
} // namespace

/// The same module, with copies of its functions' bodies in `memory`.
static std::unique_ptr<Module> copyBodies(const Module &module,
                                          Context &memory) {
  ModuleDraft draft(module);
  for (Function &function : draft.all<Function>())
    if (const Body *body = function.body) {
      Body copy{memory.copy(body->blocks), memory.copy(body->instructions),
                memory.copy(body->values), memory.copy(body->operands),
                memory.copy(body->locations)};
      function.body = memory.copy<Body>(copy).data();
    }
  return draft.finish();
}

bool Minimizer::verifies(const Module &module) const {
  Diagnostics ignored;
  return verify(module, ignored, options.verify);
}

/// The parser checks some things that the verifier takes for granted.
bool Minimizer::isReadable(StringRef text) const {
  Context scratch;
  Diagnostics diagnostics;
  parseModule(scratch, llvm::MemoryBuffer::getMemBuffer(text), diagnostics,
              {options.verify.allowUnknownInstructions});
  return !diagnostics.hasErrors();
}

bool Minimizer::isWorthTesting(const Version &candidate) {
  if (rejected.contains(candidate.hash()))
    return false;
  if (isReadable(candidate.text) &&
      (!mustVerify || verifies(*candidate.module)))
    return true;
  rejected.insert(candidate.hash());
  return false;
}

std::vector<Version> Minimizer::nextCandidates(const Sites &sites,
                                               Cursor &cursor) {
  std::vector<Version> candidates;
  for (; candidates.size() < width && cursor.settle(sites.all.size());
       cursor.start += cursor.length) {
    if (options.isCancelled && options.isCancelled()) {
      status = absl::CancelledError("interrupted");
      return {};
    }
    CandidateDraft draft(*best.module);
    if (!sites.apply(draft, ArrayRef(sites.all)
                                .drop_front(cursor.start)
                                .take_front(cursor.length)))
      continue;
    Version candidate(std::move(draft));
    candidate.cursor = cursor;
    if (candidate.size() < best.size() &&
        llvm::none_of(candidates,
                      [&](const Version &other) {
                        return other.text == candidate.text;
                      }) &&
        isWorthTesting(candidate))
      candidates.push_back(std::move(candidate));
  }
  return candidates;
}

/// The first, or null.
Version *Minimizer::findInteresting(llvm::MutableArrayRef<Version> candidates) {
  std::vector<absl::StatusOr<bool>> verdicts(candidates.size());
  std::atomic<size_t> next = 0;
  runOnThreads(candidates.size(), [&](unsigned thread) {
    for (size_t index = 0; (index = next++) < candidates.size();)
      verdicts[index] =
          test({*candidates[index].module, candidates[index].text}, thread);
  });
  numTests += candidates.size();

  for (auto [candidate, verdict] : llvm::zip(candidates, verdicts)) {
    status.Update(verdict.status());
    if (!status.ok())
      return nullptr;
    if (*verdict) {
      width = std::min(maxWidth, std::max<size_t>(width / 2, 2));
      return &candidate;
    }
    rejected.insert(candidate.hash());
  }
  if (candidates.size() == width)
    width = std::min(maxWidth, width * 2);
  return nullptr;
}

void Minimizer::accept(Version &candidate, StringRef step) {
  specimen.reset();
  if (&candidate != &best) {
    candidate.module = copyBodies(*candidate.module, *candidate.memory);
    best = std::move(candidate);
  }
  specimen.emplace(*best.module,
                   TypedModuleOptions{options.verify.imports,
                                      options.verify.tangentHook, reading});
  if (options.onProgress)
    status.Update(
        options.onProgress({*best.module, best.text},
                           {step, best.numLines, numTests, mustVerify}));
}

/// Returns whether it helped.
bool Minimizer::apply(const Step &step) {
  bool hasHelped = false;
  Sites sites = step.find(*specimen);
  for (Cursor cursor; status.ok();) {
    std::vector<Version> candidates = nextCandidates(sites, cursor);
    if (candidates.empty())
      break;
    if (Version *winner = findInteresting(candidates)) {
      // The sites that follow move up to where these were.
      cursor = winner->cursor;
      accept(*winner, step.description);
      sites = step.find(*specimen);
      hasHelped = true;
    }
  }
  return hasHelped;
}

/// Names stay until the end, since the test may look for them.
void Minimizer::renumber() {
  CandidateDraft draft(*best.module);
  for (Function &function : draft.all<Function>())
    if (function.body) {
      BodyDraft body(draft.context, *function.body);
      body.renumber();
      function.body = body.finishIn(*draft.memory);
    }
  Version candidate(std::move(draft));
  if (candidate.text != best.text && isWorthTesting(candidate) &&
      findInteresting(candidate))
    accept(candidate, "renumbered values");
}

absl::StatusOr<std::unique_ptr<Module>> Minimizer::run() {
  if (!findInteresting(best))
    return status.ok()
               ? absl::FailedPreconditionError("the input is not interesting")
               : status;
  mustVerify = options.keepsValid && verifies(*best.module);
  reading = findProvenReading(*best.module, options.verify);
  accept(best, "");

  // It ends once every step has had a turn at the same module.
  for (size_t index = 0, numIdle = 0; numIdle < std::size(steps) && status.ok();
       index = (index + 1) % std::size(steps)) {
    if (!apply(steps[index])) {
      ++numIdle;
      continue;
    }
    numIdle = 0;
    // What was needed only by what is gone goes at once.
    if (index > 0)
      apply(steps[0]);
  }
  if (status.ok())
    renumber();
  if (!status.ok())
    return status;
  return copyBodies(*best.module, best.module->context);
}

absl::StatusOr<std::unique_ptr<Module>>
witness::minimize(const Module &module, InterestTest test,
                  const MinimizeOptions &options) {
  return Minimizer(module, test, options).run();
}
