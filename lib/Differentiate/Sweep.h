// Turns a graph with linear nodes into the function that runs before its map.

#ifndef WITNESS_LIB_DIFFERENTIATE_SWEEP_H
#define WITNESS_LIB_DIFFERENTIATE_SWEEP_H

#include "MapBuilder.h"

namespace witness::ad {

class SweepBuilder : public NodeBuilder {
public:
  /// `state` is null for a derivative, which has its own.
  SweepBuilder(Output &output, Graph &graph, Node *state);

  /// The inputs that are not linear, and the addresses of such outputs, are by
  /// their positions. `finish` builds what comes before the return, and gets
  /// that.
  void run(const Residuals &residuals,
           const llvm::DenseMap<uint32_t, Node *> &inputs,
           const llvm::DenseMap<uint32_t, Node *> &outputs,
           function_ref<void(Node &)> finish);
  /// Of a value that the map captures, once the sweep is over.
  Node *capturedValueOf(Node *value) { return load(captureSlots[value]); }

  Tape tape;

private:
  Node *lower(Node &node);
  Node *lowerCall(Node &node);
  Node *lowerCapture(Node &node);
  Node *accessHandle(const Node &access);
  void transferHandles(const Node &node);

  Output &output;
  Shadows &shadows = output.shadows;
  const bool ownsState;
  llvm::DenseMap<const Node *, Node *> captureSlots;
  /// The addresses of a call's outputs that are integers, by their positions.
  llvm::DenseMap<std::pair<const Node *, uint64_t>, Node *> outputSlots;
  absl::flat_hash_map<TypeId, uint64_t> &keys = output.locationKeys;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_SWEEP_H
