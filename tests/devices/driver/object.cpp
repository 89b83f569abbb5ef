#include "tests/devices/driver/object.hpp"

#include <cstdint>
#include <map>

namespace zescale::test_device {
namespace {

std::map<const void*, std::shared_ptr<Object>>& handles() {
  static auto* const map = new std::map<const void*, std::shared_ptr<Object>>;
  return *map;
}

}  // namespace

void begin_life(Object& object, const char* kind, std::shared_ptr<Object> parent) {
  object.kind = kind;
  object.parent = std::move(parent);
  if (object.parent) ++object.parent->children;
  ledger().created(kind);
}

void end_life(Object& object) {
  if (object.busy()) reject(std::string("the ") + object.kind + " is still in use");
  if (object.children > 0) reject(std::string("objects of the ") + object.kind + " are still live");
  if (object.parent) --object.parent->children;
  object.destroyed = true;
  ledger().destroyed(object.kind);
}

void* add_handle(std::shared_ptr<Object> object) {
  static std::uintptr_t last = 0;
  void* handle = reinterpret_cast<void*>(last += 8);
  handles()[handle] = std::move(object);
  return handle;
}

std::shared_ptr<Object> find_handle(const void* handle) {
  const auto found = handles().find(handle);
  return found == handles().end() ? nullptr : found->second;
}

void remove_handle(const void* handle) { handles().erase(handle); }

}  // namespace zescale::test_device
