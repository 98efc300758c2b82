// Statuses and contexts in C.

#include "Wrap.h"
#include "llvm/Support/raw_ostream.h"

using namespace witness;

void capi::keepFirstError(WitnessStatus *status, const absl::Status &error) {
  if (status && status->code == absl::StatusCode::kOk)
    *status = {error.code(), std::string(error.message())};
}

bool capi::reportNull(WitnessStatus *status) {
  return report(status,
                absl::InvalidArgumentError("a handle or an argument is null"));
}

bool capi::checkIndex(WitnessStatus *status, size_t index, size_t count) {
  return index < count ||
         report(status,
                absl::OutOfRangeError(
                    llvm::formatv("index {0} is out of range: there are {1}",
                                  index, count)
                        .str()));
}

capi::Position capi::resolve(Context &context, Location location) {
  SourcePosition position{""};
  if (location)
    position = context.sources.resolve(location);
  return {wrap(position.file), position.line,
          position.line ? position.column() : 0};
}

namespace {
class CallbackStream final : public raw_ostream {
public:
  CallbackStream(WitnessWriter writer, void *userData)
      : raw_ostream(/*unbuffered=*/true), writer(writer), userData(userData) {}

private:
  void write_impl(const char *data, size_t size) override {
    writer(data, size, userData);
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  WitnessWriter writer;
  void *userData;
  uint64_t position = 0;
};
} // namespace

void capi::writeThrough(WitnessWriter writer, void *userData,
                        function_ref<void(raw_ostream &)> write) {
  CallbackStream stream(writer, userData);
  write(stream);
}

const char *witnessVersion() { return WITNESS_VERSION; }

WitnessStatus *witnessStatusCreate() { return new WitnessStatus; }

void witnessStatusDestroy(WitnessStatus *status) { delete status; }

void witnessStatusReset(WitnessStatus *status) {
  if (status)
    *status = {};
}

WitnessCode witnessStatusCode(const WitnessStatus *status) {
  return status ? WitnessCode(status->code) : WitnessCodeInvalidArgument;
}

const char *witnessStatusMessage(const WitnessStatus *status) {
  return status ? status->message.c_str() : "the status is null";
}

WitnessContext *witnessContextCreate() {
  auto *context = new WitnessContext;
  context->Retain();
  return context;
}

void witnessContextDestroy(WitnessContext *context) {
  if (context)
    context->Release();
}
