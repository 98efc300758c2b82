// Takes instructions and edges out of a body, and mends what that breaks.

#ifndef WITNESS_LIB_FRONTEND_MINIMIZE_BODYEDIT_H
#define WITNESS_LIB_FRONTEND_MINIMIZE_BODYEDIT_H

#include "Steps.h"
#include "absl/container/flat_hash_set.h"

namespace witness {

/// Whether the op only ends its operand's scope or lifetime, or describes it.
/// Such an op comes and goes with the operand's definition.
bool isAttendant(const TypedBody &body, const Op &op);

/// Edits are noted, and `finish` makes them. An op that is removed but consumed
/// a value leaves a `destroy_value`. A value that is removed but still used
/// becomes `undef`. Blocks that can no longer be reached are dropped.
class BodyEdit {
public:
  BodyEdit(TypedModule &typed, const TypedBody &body);

  bool isRemoved(const Op &op) const { return removed[body.indexOf(op)]; }
  /// With the attendants of its results. Not for a terminator.
  void remove(const Op &op);
  void removeWithUsers(const Op &op);
  /// Also removes the definitions that only removed ops have needed.
  void removeOrphans();
  /// Later uses of `old` are of `value`.
  void replace(ValueId old, ValueId value);

  /// Makes one of a block's successors its only one, unless it has one by now.
  void branchAlong(const Edge &edge);
  void makeTrap(BlockId block);
  /// The block's only predecessor must end in `br`.
  void joinToPredecessor(BlockId block);
  /// All its predecessors must end in `br`. Later arguments come first.
  void removeArgument(BlockId block, uint32_t n);
  void removeDebugInformation(const Op &op);

  /// As BodyDraft::finishIn. Null if the type of an `undef` is not known.
  const Body *finishIn(Context &memory);

  const TypedBody &body;

private:
  ValueId resolve(ValueId value) const;
  void join(const Edge &edge, ArrayRef<OpOperand> arguments);
  bool isNeeded(const Op &definition) const;
  bool addValue(PhraseDraft &phrase, StringRef before, OpOperand operand);
  std::optional<InstructionDraft> makeBranch(BlockId target,
                                             ArrayRef<OpOperand> arguments);
  void addDestroys(const Op &op, std::vector<InstructionDraft> &instructions);
  void layOutInstructions();
  void dropUnreachableBlocks();
  bool updateOperands(InstructionDraft &instruction,
                      const std::vector<bool> &isGone);
  TypeId spellable(TypeId type);

  TypedModule &typed;
  Context &context;
  BodyDraft draft;
  std::vector<bool> removed;
  std::vector<ValueId> replacements;
  absl::flat_hash_set<ValueId> standIns;
  /// For each block, what takes the place of its terminator, if anything.
  std::vector<std::vector<InstructionDraft>> endings;
  /// For each block, the one that is to follow it without a branch.
  std::vector<BlockId> joined;
  /// Whether operands are written with their types, as before Swift 6.1.
  bool annotates = false;
  bool hasFailed = false;
};

} // namespace witness

#endif // WITNESS_LIB_FRONTEND_MINIMIZE_BODYEDIT_H
