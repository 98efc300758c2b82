// Steps that remove blocks and instructions.

#include "BodyEdit.h"

using namespace witness;

using FindInBody =
    function_ref<void(const TypedBody &, SmallVectorImpl<uint32_t> &)>;

/// Makes a step from one that works on each body by itself. The sites of a body
/// are tried from the last to the first, so users go before their operands.
static Sites findInBodies(Specimen &specimen, FindInBody find,
                          void (*edit)(BodyEdit &, uint32_t index),
                          bool removesOrphans = false) {
  Sites sites;
  for (auto [position, item] : llvm::enumerate(specimen.module.items())) {
    if (!specimen.module.numInstructions(item))
      continue;
    SmallVector<uint32_t> indices;
    find(specimen.bodyAt(position), indices);
    for (uint32_t index : llvm::reverse(indices))
      sites.all.push_back({uint32_t(position), index});
  }
  sites.apply = [=, &specimen](CandidateDraft &draft, ArrayRef<Site> chosen) {
    while (!chosen.empty()) {
      uint32_t position = chosen.front().item;
      BodyEdit body(specimen.typed, specimen.bodyAt(position));
      for (Site site : takeSitesOfItem(chosen))
        edit(body, site.index);
      if (removesOrphans)
        body.removeOrphans();
      auto &function = std::get<Function>(draft.entities[position]);
      function.effects = {};
      if (!(function.body = body.finishIn(*draft.memory)))
        return false;
    }
    return true;
  };
  return sites;
}

/// The sites are the indices of the ops, other than terminators, that fit.
static Sites findOps(Specimen &specimen,
                     function_ref<bool(const TypedBody &, const Op &)> fits,
                     void (*edit)(BodyEdit &, uint32_t index),
                     bool removesOrphans) {
  return findInBodies(
      specimen,
      [&](const TypedBody &body, SmallVectorImpl<uint32_t> &indices) {
        for (const Op &op : body.ops())
          if (&op != &body.opsOf(op.block).back() && fits(body, op))
            indices.push_back(body.indexOf(op));
      },
      edit, removesOrphans);
}

/// The sites are the indices of the blocks that fit.
static Sites findBlocksThat(Specimen &specimen,
                            function_ref<bool(const TypedBody &, BlockId)> fits,
                            void (*edit)(BodyEdit &, uint32_t index)) {
  return findInBodies(
      specimen,
      [&](const TypedBody &body, SmallVectorImpl<uint32_t> &indices) {
        for (uint32_t index = 0; index < body.numBlocks(); ++index)
          if (fits(body, BlockId(index)))
            indices.push_back(index);
      },
      edit);
}

Sites witness::findDebugInformation(Specimen &specimen) {
  return findInBodies(
      specimen, [](const TypedBody &, auto &indices) { indices.push_back(0); },
      [](BodyEdit &edit, uint32_t) {
        for (const Op &op : edit.body.ops())
          edit.removeDebugInformation(op);
      });
}

Sites witness::findLocations(Specimen &specimen) {
  return findInBodies(
      specimen,
      [](const TypedBody &body, auto &indices) {
        for (const Op &op : body.ops())
          if (Shape shape = body.phraseOf(op).shape;
              shape.withoutDebugInformation() != shape.text)
            indices.push_back(body.indexOf(op));
      },
      [](BodyEdit &edit, uint32_t index) {
        edit.removeDebugInformation(edit.body.ops()[index]);
      });
}

/// The edges of all blocks follow it.
static const Edge *firstEdgeOf(const TypedBody &body) {
  return body.cfg().successors(BlockId(0)).begin();
}

Sites witness::findBranches(Specimen &specimen) {
  return findInBodies(
      specimen,
      [](const TypedBody &body, auto &indices) {
        for (uint32_t index = 0; index < body.numBlocks(); ++index)
          for (const Edge &edge : body.cfg().successors(BlockId(index)))
            if (!body.opsOf(edge.from).back().is(OpKind::Branch))
              indices.push_back(&edge - firstEdgeOf(body));
      },
      [](BodyEdit &edit, uint32_t index) {
        edit.branchAlong(firstEdgeOf(edit.body)[index]);
      });
}

Sites witness::findBlocks(Specimen &specimen) {
  return findBlocksThat(
      specimen,
      [](const TypedBody &body, BlockId block) {
        return body.opsOf(block).size() != 1 ||
               !body.opsOf(block).front().is(OpKind::Unreachable);
      },
      [](BodyEdit &edit, uint32_t index) { edit.makeTrap(BlockId(index)); });
}

/// Whether it has predecessors, which all end in `br`.
static bool isOnlyBranchedTo(const TypedBody &body, BlockId block) {
  ArrayRef<Edge> edges = body.cfg().predecessors(block);
  return block.index > 0 && !edges.empty() &&
         llvm::all_of(edges, [&](const Edge &edge) {
           return body.opsOf(edge.from).back().is(OpKind::Branch);
         });
}

Sites witness::findStraightEdges(Specimen &specimen) {
  return findBlocksThat(
      specimen,
      [](const TypedBody &body, BlockId block) {
        return isOnlyBranchedTo(body, block) && !body.opsOf(block).empty() &&
               body.cfg().predecessors(block).size() == 1 &&
               body.dominators().isReachable(block);
      },
      [](BodyEdit &edit, uint32_t index) {
        edit.joinToPredecessor(BlockId(index));
      });
}

Sites witness::findUnusedArguments(Specimen &specimen) {
  return findInBodies(
      specimen,
      [](const TypedBody &body, auto &indices) {
        for (uint32_t index = 0; index < body.numValues(); ++index)
          if (ValueId value(index); !body.definitionOf(value) &&
                                    body.uses(value).empty() &&
                                    isOnlyBranchedTo(body, body.blockOf(value)))
            indices.push_back(index);
      },
      [](BodyEdit &edit, uint32_t index) {
        BlockId block = edit.body.blockOf(ValueId(index));
        edit.removeArgument(block, index - edit.body[block].firstArgument);
      });
}

/// An attendant that does more than describe cannot go alone.
static bool canGoAlone(const TypedBody &body, const Op &op) {
  return !isAttendant(body, op) || op.is(OpKind::Marker) ||
         !op.operand(0).value;
}

static bool isUsed(const TypedBody &body, const Op &op) {
  for (unsigned n = 0; n < op.numResults(); ++n)
    for (Use use : body.uses(op.result(n)))
      if (!isAttendant(body, *use.op))
        return true;
  return false;
}

static void removeOp(BodyEdit &edit, uint32_t index) {
  edit.remove(edit.body.ops()[index]);
}

Sites witness::findUnusedInstructions(Specimen &specimen) {
  return findOps(
      specimen,
      [](const TypedBody &body, const Op &op) {
        return canGoAlone(body, op) && !isUsed(body, op);
      },
      removeOp, /*removesOrphans=*/true);
}

Sites witness::findInstructions(Specimen &specimen) {
  return findOps(
      specimen, isUsed,
      [](BodyEdit &edit, uint32_t index) {
        edit.removeWithUsers(edit.body.ops()[index]);
      },
      /*removesOrphans=*/true);
}

Sites witness::findDefinitions(Specimen &specimen) {
  return findOps(
      specimen, [](const TypedBody &, const Op &) { return true; }, removeOp,
      /*removesOrphans=*/false);
}

/// The nearest or the first value of the result's type that dominates an op.
static ValueId findStandIn(const TypedBody &body, const Op &op,
                           bool takesNearest) {
  ValueId found;
  if (op.numResults() != 1 || !op.type)
    return found;
  for (const OpOperand &operand : op.operands)
    if (takesNearest && body.typeOf(operand) == op.type)
      return operand;
  for (BlockId block = op.block; block;
       block = body.dominators().immediateDominator(block)) {
    const Op &end = block == op.block ? op : body.opsOf(block).back();
    for (uint32_t index = end.source->firstResult;
         index-- > body[block].firstArgument;) {
      if (body.typeOf(ValueId(index)) != op.type)
        continue;
      found = ValueId(index);
      if (takesNearest)
        return found;
    }
  }
  return found;
}

template <bool TakesNearest>
static Sites findReplaceable(Specimen &specimen) {
  return findOps(
      specimen,
      [](const TypedBody &body, const Op &op) {
        return isUsed(body, op) && findStandIn(body, op, /*takesNearest=*/true);
      },
      [](BodyEdit &edit, uint32_t index) {
        const Op &op = edit.body.ops()[index];
        edit.replace(op.result(), findStandIn(edit.body, op, TakesNearest));
        edit.remove(op);
      },
      /*removesOrphans=*/true);
}

Sites witness::findResultsLikeFirst(Specimen &specimen) {
  return findReplaceable</*TakesNearest=*/false>(specimen);
}

Sites witness::findResultsLikeNearest(Specimen &specimen) {
  return findReplaceable</*TakesNearest=*/true>(specimen);
}
