// Types, signatures and configurations in C.

#include "Wrap.h"
#include "witness/Support/Status.h"

using namespace witness;
using namespace witness::capi;

static_assert(WitnessClosure == int(Representation::Closure) &&
              WitnessLinear == int(DifferentiabilityKind::Linear) &&
              WitnessVJP == int(DerivativeKind::VJP));

template <typename Make>
static WitnessType makeType(WitnessContext *context, WitnessStatus *status,
                            Make make) {
  if (!mayRun(status, context))
    return {};
  return wrapBuilt(context->types, make(context->types), status);
}

WitnessType witnessTypeNamed(WitnessContext *context, const char *name,
                             const WitnessType *arguments, size_t numArguments,
                             WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.named(unwrap(name), unwrap(b.context, arguments, numArguments));
  });
}

WitnessType witnessTypeMember(WitnessContext *context, WitnessType base,
                              const char *name, const WitnessType *arguments,
                              size_t numArguments, WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.member(unwrap(b.context, base), unwrap(name),
                    unwrap(b.context, arguments, numArguments));
  });
}

WitnessType witnessTypeBuiltin(WitnessContext *context, const char *name,
                               WitnessStatus *status) {
  return makeType(context, status,
                  [&](TypeBuilder &b) { return b.builtin(unwrap(name)); });
}

WitnessType witnessTypeTuple(WitnessContext *context,
                             const WitnessType *elements,
                             const char *const *labels, size_t count,
                             WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.tuple(unwrap(b.context, elements, count),
                   unwrap(labels, labels ? count : 0));
  });
}

WitnessType witnessTypeAddress(WitnessContext *context, WitnessType pointee,
                               WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.address(unwrap(b.context, pointee));
  });
}

WitnessType witnessTypeMetatype(WitnessContext *context, WitnessType instance,
                                bool isThick, WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.metatype(unwrap(b.context, instance), isThick);
  });
}

WitnessType witnessTypeModified(WitnessContext *context, const char *modifier,
                                WitnessType type, WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    StringRef spelling = unwrap(modifier);
    return b.modified(spelling.contains('(') ? Modifier::Other
                                             : classifyModifier(spelling),
                      unwrap(b.context, type));
  });
}

WitnessType witnessTypeFunction(WitnessContext *context,
                                const WitnessFunctionTypeSpec *spec,
                                WitnessStatus *status) {
  if (!mayRun(status, spec))
    return {};
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.function(
        {unwrap(b.context, spec->parameters, spec->numParameters),
         unwrap(b.context, spec->results, spec->numResults),
         unwrapEnum<Representation>(spec->representation),
         unwrap(b.context, spec->signature), unwrap(b.context, spec->pattern),
         unwrap(b.context, spec->substitutions, spec->numSubstitutions)});
  });
}

WitnessType witnessTypeParameter(WitnessContext *context, uint32_t depth,
                                 uint32_t index, WitnessStatus *status) {
  return makeType(context, status,
                  [&](TypeBuilder &b) { return b.parameter(depth, index); });
}

WitnessType witnessTypeConformance(WitnessContext *context, WitnessType subject,
                                   WitnessType protocol,
                                   WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.conformance(unwrap(b.context, subject),
                         unwrap(b.context, protocol));
  });
}

WitnessType witnessTypeSameType(WitnessContext *context, WitnessType left,
                                WitnessType right, WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.sameType(unwrap(b.context, left), unwrap(b.context, right));
  });
}

WitnessType
witnessTypeSignature(WitnessContext *context, const uint32_t *parameterCounts,
                     size_t numDepths, const WitnessType *requirements,
                     size_t numRequirements, WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    return b.signature(arrayOf(parameterCounts, numDepths),
                       unwrap(b.context, requirements, numRequirements));
  });
}

WitnessType witnessTypeParse(WitnessContext *context, const char *text,
                             WitnessStatus *status) {
  return makeType(context, status, [&](TypeBuilder &b) {
    Diagnostics diagnostics;
    TypeId type = parseType(b.context, unwrap(text), diagnostics);
    return report(status, toStatus(diagnostics.take(), b.context.sources,
                                   absl::StatusCode::kInvalidArgument))
               ? type
               : TypeId();
  });
}

/// Takes signatures and requirements too. Gives none after a report.
static TypeId checked(WitnessContext *context, WitnessType type,
                      WitnessStatus *status) {
  if (!mayRun(status, context))
    return {};
  if (TypeId id = unwrap(context->context, type); context->context.contains(id))
    return id;
  report(status, absl::InvalidArgumentError(
                     "a type is missing, or from another context"));
  return {};
}

bool witnessTypeEqual(WitnessContext *context, WitnessType left,
                      WitnessType right, WitnessStatus *status) {
  TypeId a = checked(context, left, status),
         b = checked(context, right, status);
  return a && b &&
         context->context.canonical(a) == context->context.canonical(b);
}

void witnessTypePrint(WitnessContext *context, WitnessType type,
                      WitnessWriter writer, void *userData,
                      WitnessStatus *status) {
  if (TypeId id = checked(context, type, status);
      id && mayRun(status, writer)) {
    std::string text = spell(context->context, id);
    writer(text.data(), text.size(), userData);
  }
}

WitnessConfiguration
witnessConfigurationGet(WitnessContext *context,
                        const WitnessConfigurationSpec *spec,
                        WitnessStatus *status) {
  if (!mayRun(status, context, spec) ||
      !mayRun(status, spec->parameters, spec->results))
    return {};
  TypeBuilder &b = context->types;
  return wrapBuilt(
      b,
      b.configuration({spec->parameters, spec->numParameters},
                      {spec->results, spec->numResults},
                      unwrap(b.context, spec->signature),
                      unwrapEnum<DifferentiabilityKind>(spec->kind)),
      status);
}

WitnessConfigurationSpec
witnessConfigurationDescribe(WitnessContext *context,
                             WitnessConfiguration configuration,
                             WitnessStatus *status) {
  if (!mayRun(status, context))
    return {};
  TypeBuilder &b = context->types;
  Configuration given = unwrap(b.context, configuration);
  if (!b.checkConfiguration(given)) {
    report(status, b.takeStatus());
    return {};
  }
  ArrayRef<uint32_t> parameters = b.context[given.parameters],
                     results = b.context[given.results];
  return {parameters.data(),
          parameters.size(),
          results.data(),
          results.size(),
          wrap(b.context, given.signature),
          WitnessDifferentiability(given.kind)};
}
