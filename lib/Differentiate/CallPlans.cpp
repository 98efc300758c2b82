// Decides for each call whether it needs a derivative, and whose.

#include "Activity.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::ad;
using namespace witness::opt;

void Activity::addCallee(CallPlan &plan, const Linearized &callee) {
  // Only an adapter takes the callee's own two leaves.
  Mask inputs = plan.inputs;
  inputs.resize(inputLeavesOf(shadows, *callee.type).size());
  const Summary &summary = summarize(callee, inputs);
  for (size_t index = 0; index < plan.outputs.size(); ++index)
    plan.outputs[index] = plan.outputs[index] || summary.outputs[index];
  plan.hasEffects |= summary.hasEffects;
  plan.callees.push_back(&callee);
}

/// Generic code spells functions and metatypes in other ways than its
/// instances.
static bool passesAlike(const Context &context, ArrayRef<Passed> a,
                        ArrayRef<Passed> b) {
  return llvm::equal(a, b, [&](const Passed &x, const Passed &y) {
    return x.type == y.type ? x.isOwned() == y.isOwned()
                            : context[x.type].has(HasLowering) &&
                                  context[y.type].has(HasLowering) &&
                                  x.convention == y.convention;
  });
}

static bool mayCall(const Context &context, const Call &call,
                    const Call *type) {
  return type && !type->numGenericParameters &&
         passesAlike(context, type->arguments, call.arguments) &&
         passesAlike(context, type->results, call.results) &&
         (!type->throws() || call.throws());
}

void Activity::planDispatch(const Node &call, CallPlan &plan) {
  plan.kind = CallPlan::Kind::Dispatch;
  for (uint32_t number : llvm::to_vector(reachedSites)) {
    if (!mayCall(context, *call.call, types.callOf(sites[number].node->type)))
      continue;
    plan.sites.push_back(number);
    addCallee(plan, adapterOf(number, call));
  }
}

bool Activity::mayTouchLocations(const Node &call,
                                 const Implementation &callee) {
  if (variedLocations.empty())
    return false;
  if (!callee.function.module || !libraryNameOf(*callee.function.module))
    return true;
  std::function<bool(TypeId)> isOwn = [&](TypeId type) {
    const Nominal *nominal =
        type ? types.rules.types.catalog.find(type) : nullptr;
    return type && ((nominal && nominal->declaration &&
                     !types.specializer.isFromLibrary(type)) ||
                    llvm::any_of(context[type].children(), isOwn));
  };
  return isOwn(call.substitutions) ||
         (call.substitutions &&
          llvm::any_of(types.argumentsIn(call.substitutions), [&](TypeId type) {
            return shadows.carries(type) || shadows.hides(type);
          }));
}

/// Whether a value of the type may refer to memory that holds what varies.
bool Activity::variesInMemory(TypeId type) {
  bool isOwnClass =
      types.classOf(type) && !types.specializer.isFromLibrary(type);
  return shadows.hides(type) && llvm::any_of(variedLocations, [&](TypeId key) {
           if (!isOwnClass)
             return !context[key].is(TypeKind::Named);
           TypeId owner =
               context[key].is(TypeKind::Member) ? context[key][0] : TypeId();
           return owner && (llvm::is_contained(
                                types.specializer.ancestryOf(type), owner) ||
                            llvm::is_contained(
                                types.specializer.ancestryOf(owner), type));
         });
}

bool Activity::passesLocations(const Node &call) {
  return llvm::any_of(call.call->arguments, [&](const Passed &argument) {
    return isInput(argument) && variesInMemory(valueTypeOf(types, argument));
  });
}

/// Whether any code may reach memory that varies, by way of a global.
bool Activity::sharesLocations() const {
  return llvm::any_of(variedLocations, [&](TypeId key) {
    return usesGlobalObjects || context[key].is(TypeKind::Named);
  });
}

static constexpr unsigned maxCallDepth = 4096;

/// Why a call has no derivative.
Refusal Activity::explain(const Node &call, const Routine *routine) {
  absl::StatusOr<Implementation> callee = optimizer.resolve(call);
  const Node *function = stripConversions(call[0]);
  if (!function->is(NodeKind::Function))
    return {"a call of a function value that is made elsewhere",
            {},
            {},
            "give it a '@differentiable(reverse)' type, or use "
            "'withoutDerivative(at:)'"};
  Refusal refusal{"a call of " +
                  (callee.ok()
                       ? quoteSymbol(context[callee->function->name])
                       : "'" + context[function->function->name].str() + "'") +
                  ": "};
  refusal.what +=
      depth >= maxCallDepth ? "calls are nested too deeply"
      : !routine       ? "which function that runs is not known, and it is not "
                         "'@differentiable' in these arguments"
      : routine->graph ? "its type does not fit the call"
                       : routine->obstacle + ", and no derivative is known";
  if (routine && !callee->function->body && !routine->isLibrary)
    refusal.remedy =
        "give its module's source or SIL with -I, " + refusal.remedy;
  return refusal;
}

namespace {
/// What varies in the arguments of a call.
struct Arguments {
  /// The parameters, and those of them that have a tangent and not just cells.
  SmallVector<uint32_t> varied, surelyVaried;
  size_t numLeaves = 0;
  bool passesMemory = false, passesObject = false, passesMutablePointer = false,
       hidesShadows = false;
};
} // namespace

static Arguments describe(Shadows &shadows, const Call &type,
                          const Mask &inputs,
                          function_ref<bool(TypeId)> variesInMemory) {
  Types &types = shadows.types;
  Arguments all;
  for (auto [index, argument] : llvm::enumerate(
           ArrayRef(type.arguments).take_back(type.numParameters))) {
    TypeId value = valueTypeOf(types, argument);
    bool isObject =
        types.classOf(value) && !types.specializer.isFromLibrary(value);
    bool isVaried = isObject && variesInMemory(value), isSure = false;
    for (const Leaf &leaf : shadows.leavesOf(value))
      if (inputs[all.numLeaves++]) {
        isVaried |= leaf.kind != Leaf::Kind::Code;
        isSure |= leaf.isLinear();
        all.passesMemory |= leaf.isAliased || leaf.kind == Leaf::Kind::Code;
        all.passesMutablePointer |=
            leaf.isAliased &&
            StringRef(spell(types.context, value)).contains("UnsafeMutable");
      }
    all.passesObject |= isObject;
    if (isVaried)
      all.varied.push_back(index);
    if (isSure)
      all.surelyVaried.push_back(index);
  }
  all.hidesShadows = shadows.hides(type.result) ||
                     llvm::any_of(type.arguments, [&](const Passed &argument) {
                       return shadows.hides(valueTypeOf(types, argument));
                     });
  return all;
}

CallPlan Activity::plan(const Node &call, const Mask &inputs) {
  using enum CallPlan::Kind;
  const Call &type = *call.call;
  SmallVector<Leaf> outputs = outputLeavesOf(shadows, type);
  CallPlan plan{Nothing, inputs, Mask(outputs.size())};
  auto refuse = [&](Refusal refusal) {
    plan.kind = Unsupported;
    plan.outputs.assign(outputs.size(), true);
    plan.refusal = std::move(refusal);
    return plan;
  };
  Arguments given = describe(shadows, type, inputs,
                             [&](TypeId each) { return variesInMemory(each); });
  ArrayRef<uint32_t> varied = given.varied;
  bool hasCode = inputs[given.numLeaves],
       hasCaptures = inputs[given.numLeaves + 1];

  absl::StatusOr<Implementation> callee = optimizer.resolve(call);
  if (callee.ok() && isNonVarying(context, callee->function.item))
    return plan;
  bool isLibrary = callee.ok() && callee->function.module &&
                   libraryNameOf(*callee->function.module);
  bool touches =
      callee.ok() ? mayTouchLocations(call, *callee) : !variedLocations.empty();
  // What it makes needs a shadow even if nothing in it varies yet.
  bool makesMemory = llvm::any_of(outputs, std::mem_fn(&Leaf::isAliased));
  // A call such as `print` leads nowhere.
  bool isSink = outputs.empty() && isLibrary && !given.hidesShadows;
  if (!touches && !makesMemory && !given.passesMemory &&
      (isSink || (varied.empty() && !hasCaptures)))
    return plan;

  const Routine *routine =
      callee.ok() && !callee->specializedType && depth < maxCallDepth
          ? &optimizer.routineOf(*callee)
          : nullptr;
  bool hasBody =
      routine && routine->graph &&
      inputLeavesOf(shadows, *routine->type).size() == given.numLeaves &&
      outputLeavesOf(shadows, *routine->type).size() == outputs.size();
  auto findRule = [&](ArrayRef<uint32_t> parameters) {
    return rules.find(call, callee.ok() ? &*callee : nullptr, hasBody,
                      parameters, shadows);
  };
  if (!varied.empty() && !(hasCaptures && !hasCode))
    plan.rule = findRule(varied);
  if (!plan.rule && hasBody && !given.surelyVaried.empty() &&
      findRule(given.surelyVaried))
    return refuse({"a call of " + quoteSymbol(context[callee->function->name]) +
                   ", whose registered derivative leaves out an array or an "
                   "object that may vary"});
  if (plan.rule && type.throws() && llvm::any_of(type.arguments, isInout))
    return refuse({"a call of a registered derivative that may throw after it "
                   "has changed an 'inout' argument",
                   {},
                   {},
                   "return the new value instead"});
  if (plan.rule) {
    plan.kind = Rule;
    for (auto [index, leaf] : llvm::enumerate(outputs))
      plan.outputs[index] = leaf.kind != Leaf::Kind::Code;
  }

  hasChanged |= hasCode && !std::exchange(hasDispatched, true);
  if (hasCode && (plan.rule || varied.empty() ||
                  llvm::none_of(foreignFunctions, [&](const Call *foreign) {
                    return mayCall(context, type, foreign);
                  }))) {
    planDispatch(call, plan);
    // Where no site is the callee it traps, and so the call must stay.
    plan.hasEffects |= !varied.empty();
  } else if (!plan.rule && hasBody) {
    addCallee(plan, linearizedOf(*routine));
    bool hasOutputs = llvm::is_contained(plan.outputs, true);
    plan.kind = plan.hasEffects || hasOutputs ? Body : Nothing;
    if (hasOutputs && call.has(TakesFrozen) && passesLocations(call))
      return refuse(
          {"a call that reads an object, a dictionary or an indirect "
           "enum that has no derivative here but one elsewhere",
           {},
           {},
           "apply 'withoutDerivative(at:)' to the number that is read"});
  } else if (bool reaches =
                 passesLocations(call) || (!callee.ok() && sharesLocations());
             !plan.rule && (!varied.empty() || hasCaptures || reaches)) {
    plan.hasEffects = call.has(IsFallback) || given.passesObject ||
                      ((reaches || given.passesMutablePointer) && !isLibrary) ||
                      (types.classOf(type.result) &&
                       !types.specializer.isFromLibrary(type.result));
    // The call that stays after a dispatch is for types that the program lacks.
    if (!call.has(IsFallback))
      return refuse(explain(call, routine));
    plan.kind = Dispatch;
  }
  return plan;
}
