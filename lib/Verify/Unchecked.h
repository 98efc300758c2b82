// Sums up what the text does not decide, as one warning.

#ifndef WITNESS_LIB_VERIFY_UNCHECKED_H
#define WITNESS_LIB_VERIFY_UNCHECKED_H

#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

namespace witness {

/// It holds no types, so that those of several contexts can be joined.
class Unchecked {
public:
  enum class Subject : uint8_t {
    /// The types of a JVP and a VJP.
    Derivatives,
    /// Whether a witness's key is taken already.
    Key,
    /// An error that another reading of the text would not have.
    Error,
    // `--strict` lets the rest pass, since no input could mend them.
    /// The key of an original's only witness.
    OnlyKey,
    /// An instruction that is not known, or is on a type that is not.
    Instruction,
    /// That of a value or a stack slot, where it is not followed in full.
    Lifetime,
  };
  enum class Cause : uint8_t {
    Undeclared,
    Ambiguous,
    Opaque,
    Declared,
    LongSignature,
    Members,
    UnknownInstruction,
    Insides,
    UnknownUse,
    TooManyParts,
    TooManyPaths,
  };

  /// Counts a subject, about which `name` leaves doubt.
  void add(Subject subject, Location location, StringRef name, Cause cause);
  /// `condition` says when these are no errors.
  void addExcused(ArrayRef<Diagnostic> errors, StringRef condition);
  /// Adds what was found in later items.
  void append(const Unchecked &later);

  void report(Diagnostics &diagnostics, bool isStrict) const;

private:
  struct Tally {
    void add(Tally later) {
      first = count ? first : later.first;
      count += later.count;
    }

    size_t count = 0;
    Location first;
  };

  void blame(StringRef name, Cause cause);
  std::string describeSubjects() const;

  std::array<Tally, 6> tallies;
  std::vector<std::pair<std::string, Cause>> causes;
  llvm::StringSet<> seen;
  std::vector<Diagnostic::Note> excuses;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_UNCHECKED_H
