// The bytes of a stored module, and the only way to read them.

#ifndef WITNESS_LIB_BINARY_CHECKEDFILE_H
#define WITNESS_LIB_BINARY_CHECKEDFILE_H

#include "Format.h"
#include "absl/status/status.h"
#include "llvm/ADT/BitVector.h"

namespace witness::stored {

/// Checks bounds and checksums on each access. The first fault is remembered,
/// and what cannot be read is zero, so callers test `status` once at the end. A
/// copy shares the bytes, and can be used by another thread.
class CheckedFile {
public:
  explicit CheckedFile(std::unique_ptr<llvm::MemoryBuffer> buffer);

  /// Valid only if `status` was OK after construction.
  const Module &root() const { return *module; }
  StringRef name() const { return buffer->getBufferIdentifier(); }

  bool failed() const { return !status.ok(); }
  /// Records a fault unless `condition` holds, and returns that.
  bool require(bool condition, const char *fault) {
    if (LLVM_UNLIKELY(!condition))
      fail(fault);
    return condition;
  }

  void checkAllPages(unsigned threads);

  template <typename T>
  T record(const flatbuffers::Vector<const T *> *vector, uint32_t index) {
    return checkElement(vector, index, sizeof(T)) ? *vector->Get(index) : T();
  }
  template <typename T>
  T record(const flatbuffers::Vector<T> *vector, uint32_t index) {
    return checkElement(vector, index, sizeof(T)) ? vector->Get(index) : T();
  }

  StringRef nameBytes(uint32_t begin, uint32_t end);

  /// Records may overlap in a crafted file, and so decode to far more than its
  /// size. One read may take each byte a few times, and no more.
  void startRead() { budget = fullBudget(); }
  /// Takes on the faults of a copy, and what it has spent since its start.
  void join(const CheckedFile &copy) {
    status.Update(copy.status);
    spend(fullBudget() - copy.budget);
  }

  /// Reads numbers from `Module.lists`.
  class Cursor {
  public:
    Cursor(CheckedFile &file, uint32_t offset)
        : file(file), start(file.lists.data() +
                            std::min<size_t>(offset, file.lists.size())),
          at(start),
          checkedEnd(file.areAllPagesChecked ? file.lists.end() : at) {}
    ~Cursor() { file.spend(at - start); }
    Cursor(const Cursor &) = delete;
    Cursor &operator=(const Cursor &) = delete;

    LLVM_ATTRIBUTE_ALWAYS_INLINE uint32_t next() {
      // Three bytes hold nearly every number.
      if (LLVM_UNLIKELY(checkedEnd - at < 3))
        return nextSlowly();
      uint32_t number = 0;
      for (int length = 1; length <= 3; ++length) {
        uint8_t byte = at[length - 1];
        number |= (byte & 0x7F) << 7 * (length - 1);
        if (byte < 0x80) {
          at += length;
          return number;
        }
      }
      return nextSlowly();
    }
    /// A count of things that each take at least a byte of the list.
    uint32_t nextCount() {
      uint32_t count = next();
      return file.require(count <= file.lists.end() - at,
                          "a list is longer than its data")
                 ? count
                 : 0;
    }

  private:
    uint32_t nextSlowly();

    CheckedFile &file;
    const uint8_t *start, *at, *checkedEnd;
  };

  absl::Status status;

private:
  void fail(const char *fault);
  size_t fullBudget() const { return 4 * covered.size(); }
  absl::Status readHeader();
  bool check(const void *start, size_t size) {
    size_t offset = static_cast<const char *>(start) - covered.data();
    return areAllPagesChecked || checkPages(offset, size);
  }
  bool checkPages(size_t offset, size_t size);
  bool spend(size_t bytes) {
    if (!require(bytes <= budget, "its records overlap"))
      return false;
    budget -= bytes;
    return true;
  }
  bool checkElement(const auto *vector, uint32_t index, size_t size) {
    return require(index < vector->size(), "a reference is out of range") &&
           check(vector->Data() + index * size, size);
  }

  std::shared_ptr<llvm::MemoryBuffer> buffer;
  /// The header and the payload.
  StringRef covered;
  const Module *module = nullptr;
  ArrayRef<uint8_t> lists;
  llvm::BitVector checkedPages;
  bool areAllPagesChecked = false;
  size_t budget = 0;
};

} // namespace witness::stored

#endif // WITNESS_LIB_BINARY_CHECKEDFILE_H
