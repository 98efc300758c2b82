// Writes findings as JSON.

#include "JsonReport.h"
#include "../Json.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using Status = WitnessCheck::Status;

static llvm::json::Object faultToJson(const Finding &finding) {
  const GradientFault &fault = *finding.check.fault;
  llvm::json::Array point, seeds;
  for (const auto &[name, value] : finding.point)
    point.push_back(
        llvm::json::Object{{"name", toJson(name)}, {"value", toJson(value)}});
  for (const std::string &seed : fault.seeds)
    seeds.push_back(toJson(seed));
  llvm::json::Object object{{"kind", spell(fault.kind)},
                            {"derivative", spell(fault.derivative)},
                            {"point", std::move(point)},
                            {"seeds", std::move(seeds)},
                            {"message", toJson(finding.message)},
                            {"command", toJson(finding.command)}};
  for (auto [key, text] : {std::pair("parameter", &finding.parameter),
                           {"result", &finding.result},
                           {"computed", &fault.computed},
                           {"expected", &fault.expected},
                           {"trap", &fault.trap}})
    if (!text->empty())
      object[key] = toJson(*text);
  if (fault.kind == GradientFault::Kind::Linearity)
    object["factor"] = fault.factor;
  return object;
}

static llvm::json::Object findingToJson(const Finding &finding,
                                        LoadedProgram &program) {
  const Context &context = program.context;
  const WitnessCheck &check = finding.check;
  const Configuration &configuration = check.witness->configuration;
  llvm::json::Array derivatives, types;
  for (DerivativeKind kind : check.derivatives)
    derivatives.push_back(spell(kind));
  for (TypeId type : check.genericArguments)
    types.push_back(toJson(spell(context, type)));
  llvm::json::Object object{
      {"name", toJson(finding.name)},
      {"original", toJson(context[check.witness->original.name])},
      {"file", toJson(program.providerOf(check.witness.module).file)},
      {"parameters", llvm::json::Array(context[configuration.parameters])},
      {"results", llvm::json::Array(context[configuration.results])},
      {"types", std::move(types)},
      {"status", spell(check.status)},
      {"derivatives", std::move(derivatives)},
      {"points", check.numPoints}};
  if (const SourcePlace &source = finding.source; source.line)
    object["source"] = llvm::json::Object{{"file", toJson(source.file)},
                                          {"line", source.line},
                                          {"column", source.column}};
  if (check.status != Status::Passed)
    object["inBaseline"] = finding.isExpected;
  if (check.status == Status::Skipped) {
    object["obstacle"] = spell(check.obstacle);
    object["reason"] = toJson(finding.message);
    object["remedy"] = finding.remedy;
  }
  if (check.fault) {
    object["fault"] = faultToJson(finding);
    object["generated"] = check.isGenerated;
    object["suspectsCompiler"] = finding.suspectsCompiler;
  }
  if (check.cause)
    object["cause"] = *check.cause;
  return object;
}

void witness::writeFindingsAsJson(ArrayRef<Finding> findings,
                                  LoadedProgram &program, uint64_t seed,
                                  raw_ostream &os) {
  writeJsonDocument(os, [&](llvm::json::OStream &json) {
    json.attribute("seed", seed);
    for (Status status : {Status::Passed, Status::Failed, Status::Skipped})
      json.attribute(spell(status), countStatus(findings, status));
    json.attributeArray("witnesses", [&] {
      for (const Finding &finding : findings)
        json.value(findingToJson(finding, program));
    });
  });
}
