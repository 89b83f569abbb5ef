// zescale._native: what the package's Python code calls. It does not use NumPy's C interface, so
// one build serves every version of NumPy.
#include <dlpack/dlpack.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <exception>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "api/cuda.hpp"
#include "api/scale.hpp"
#include "python/native/gstreamer.hpp"
#include "python/native/image.hpp"
#include "python/native/memory.hpp"
#include "python/native/unlocked.hpp"

namespace py = pybind11;

namespace zescale::python {
namespace {

// Never destroyed: other threads may still be scaling while the process exits.
api::SessionCache& sessions() {
  static auto* const cache = new api::SessionCache;
  return *cache;
}

void translate(std::exception_ptr failure) {
  try {
    std::rethrow_exception(std::move(failure));
  } catch (const Error& error) {
    PyErr_SetString(error.kind() == ErrorKind::invalid         ? PyExc_ValueError
                    : error.kind() == ErrorKind::out_of_memory ? PyExc_MemoryError
                                                               : PyExc_RuntimeError,
                    error.what());
  }
}

std::string keyword_of(const api::Setting& setting) {
  std::string name = setting.name;
  std::ranges::replace(name, '-', '_');
  return name;
}

using Keywords = std::map<std::string, const api::Setting*>;

bool has_effect(const api::Setting& setting, bool is_tensor) {
  const std::string_view name = setting.name;
  // An array is sRGB, and so is what becomes of it.
  for (const char* colour : {"gamma-mode", "primaries-mode", "tone-map", "hdr-peak"}) {
    if (name == colour) return false;
  }
  // A tensor has both of its sides given, and resize() keeps the depth.
  return is_tensor ? name != "size-multiple" : !setting.tensor_only && name != "dither";
}

Keywords keywords_of(bool is_tensor) {
  Keywords keywords;
  for (const auto settings :
       {api::all_settings(),
        api::tile_settings().first(is_tensor ? api::tile_settings().size() : 0)}) {
    for (const api::Setting& setting : settings) {
      if (has_effect(setting, is_tensor)) keywords[keyword_of(setting)] = &setting;
    }
  }
  return keywords;
}

const api::Setting& setting_for(const std::string& keyword, bool is_tensor) {
  static const std::array tables{keywords_of(false), keywords_of(true)};
  const Keywords& keywords = tables[is_tensor ? 1 : 0];
  if (const auto found = keywords.find(keyword); found != keywords.end()) return *found->second;
  std::string names;
  for (const auto& [name, setting] : keywords) names.append(names.empty() ? "" : ", ").append(name);
  throw py::type_error(std::string(is_tensor ? "tensor" : "resize") + "() has no keyword '" +
                       keyword + "': it takes " + names);
}

bool is_integer(const py::handle& value) {
  return py::isinstance<py::int_>(value) && !py::isinstance<py::bool_>(value);
}

bool is_number(const py::handle& value) {
  return is_integer(value) || py::isinstance<py::float_>(value);
}

// The text of a value of Python's own types. None if the setting does not take its type.
std::optional<std::string> text_of(const py::handle& value, api::Setting::Kind kind) {
  using enum api::Setting::Kind;
  if (kind == numbers && (py::isinstance<py::list>(value) || py::isinstance<py::tuple>(value))) {
    std::string text;
    for (const py::handle each : value) {
      if (!is_number(each)) return std::nullopt;
      text.append(text.empty() ? "" : ",").append(py::str(each));
    }
    return text;
  }
  const bool fits = py::isinstance<py::str>(value) || is_integer(value) ||
                    (kind == flag && py::isinstance<py::bool_>(value)) ||
                    ((kind == number || kind == numbers) && is_number(value));
  return fits ? std::optional<std::string>(py::str(value)) : std::nullopt;
}

api::Settings parse_settings(const py::dict& keywords, bool is_tensor) {
  api::Settings settings;
  for (const auto& [key, value] : keywords) {
    const auto keyword = key.cast<std::string>();
    const api::Setting& setting = setting_for(keyword, is_tensor);
    if (value.is_none()) continue;
    const std::optional<std::string> text = text_of(value, setting.kind);
    if (text && setting.parse(settings, *text)) continue;
    const std::string wanted = keyword + " must be " + setting.values + ", not ";
    if (text) throw py::value_error(wanted + std::string(py::repr(py::str(*text))));
    throw py::type_error(wanted + "the " + Py_TYPE(value.ptr())->tp_name + " " +
                         std::string(py::repr(value)));
  }
  return settings;
}

struct Image {
  Image(py::object holder, const ArrayView& view)
      : owner(std::move(holder)),
        frame(frame_of(view)),
        device(view.device),
        sample_bytes(view.sample_bytes),
        channels(view.shape.size() > 2 ? view.shape[2] : 0) {}

  py::object owner;
  std::optional<api::Frame> frame;
  int device;
  int sample_bytes;
  std::ptrdiff_t channels;  // 0 if it has no such axis.
};

// Of uint8 or uint16. The memoryview keeps the array from being resized.
Image image_of_buffer(const py::buffer& array) {
  py::memoryview view(array);
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
  return {view,
          {buffer.buf,
           host,
           static_cast<int>(buffer.itemsize),
           {buffer.shape, buffer.shape + buffer.ndim},
           {buffer.strides, buffer.strides + buffer.ndim}}};
}

constexpr const char* capsule_name = "dltensor";

// Of CUDA memory. The capsule keeps its name, and so frees the tensor itself.
Image image_of_capsule(const py::capsule& capsule) {
  const auto* managed =
      static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (managed == nullptr) throw py::error_already_set();
  const DLTensor& tensor = managed->dl_tensor;
  const DLDataType type = tensor.dtype;
  if (type.code != kDLUInt || (type.bits != 8 && type.bits != 16) || type.lanes != 1) {
    const char* kind = type.code == kDLInt ? "int" : type.code == kDLUInt ? "uint" : "float";
    throw py::type_error(std::string("an image is of uint8 or uint16, not ") +
                         (type.code <= kDLFloat ? kind + std::to_string(type.bits)
                                                : "DLPack's type " + std::to_string(type.code)));
  }
  ArrayView view{static_cast<std::uint8_t*>(tensor.data) + tensor.byte_offset,
                 tensor.device.device_id,
                 type.bits / 8,
                 {tensor.shape, tensor.shape + tensor.ndim},
                 {}};
  for (int axis = 0; tensor.strides != nullptr && axis < tensor.ndim; ++axis) {
    view.strides.push_back(tensor.strides[axis] * view.sample_bytes);
  }
  return {capsule, view};
}

struct Export {
  std::shared_ptr<Memory> memory;
  std::vector<std::int64_t> shape;
  DLManagedTensor managed{};
};

// `kind` is NumPy's: 'f', 'i' or 'u'.
py::object to_capsule(std::shared_ptr<Memory> memory, std::vector<std::int64_t> shape, char kind,
                      int sample_bytes) {
  auto held = std::make_unique<Export>(Export{std::move(memory), std::move(shape)});
  DLTensor& tensor = held->managed.dl_tensor;
  tensor.data = held->memory->lend();
  tensor.device = {kDLCUDA, held->memory->device()};
  tensor.ndim = static_cast<int>(held->shape.size());
  tensor.shape = held->shape.data();
  const DLDataTypeCode code = kind == 'f' ? kDLFloat : kind == 'i' ? kDLInt : kDLUInt;
  tensor.dtype = {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sample_bytes), 1};
  held->managed.manager_ctx = held.get();
  held->managed.deleter = [](DLManagedTensor* self) {
    const std::unique_ptr<Export> freed(static_cast<Export*>(self->manager_ctx));
  };
  // Whoever takes the tensor renames the capsule.
  const auto free_untaken = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, capsule_name) == 0) return;
    auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, capsule_name));
    managed->deleter(managed);
  };
  PyObject* capsule = PyCapsule_New(&held->managed, capsule_name, free_untaken);
  if (capsule == nullptr) throw py::error_already_set();
  std::ignore = held.release();
  return py::reinterpret_steal<py::object>(capsule);
}

// `count` frames of that size and format, from number `first` of `target`: a Memory, or a new
// array. Sets the device to the one that the frames lie on.
api::Frame frames_in(const py::handle& target, const Format& format, Size size, std::size_t first,
                     std::size_t count, api::Settings& settings) {
  api::Frame frame;
  frame.samples = format;
  frame.width = size.width;
  frame.height = size.height;
  std::span<std::uint8_t> bytes;
  if (py::isinstance<Memory>(target)) {
    const auto& memory = target.cast<const Memory&>();
    bytes = {static_cast<std::uint8_t*>(memory.data()), memory.size()};
    frame.memory = ZESCALE_MEMORY_CUDA;
    settings.device = memory.device();
  } else {
    Py_buffer buffer;
    if (PyObject_GetBuffer(target.ptr(), &buffer, PyBUF_WRITABLE) != 0) {
      throw py::error_already_set();
    }
    bytes = {static_cast<std::uint8_t*>(buffer.buf), static_cast<std::size_t>(buffer.len)};
    PyBuffer_Release(&buffer);
  }
  if ((first + count) * format.frame_bytes(size) > bytes.size()) {
    throw py::value_error("the output is too small");
  }
  frame.data[0] = bytes.data() + first * format.frame_bytes(size);
  return frame;
}

Size resized_size(const api::Settings& settings, const Image& image) {
  return api::describe_output(settings, image.frame.value(), {}).size();
}

py::tuple resized_shape(const api::Settings& settings, const Image& image) {
  const auto [width, height] = resized_size(settings, image);
  if (image.channels == 0) return py::make_tuple(height, width);
  return py::make_tuple(height, width, image.channels);
}

// Gives its warnings.
std::string resize(api::Settings settings, const Image& image, const py::handle& target) {
  const api::Frame& input = image.frame.value();
  const api::Frame output =
      frames_in(target, interleaved(input.samples), resized_size(settings, image), 0, 1, settings);
  api::RunReport report;
  unlocked([&] { report = api::scale(sessions(), settings, input, output); });
  return report.warnings;
}

Size item_size(const api::Settings& settings) {
  if (!settings.is_box()) throw py::value_error("a tensor needs both width and height");
  const Size size = preferred_size({{settings.width, settings.height}, {}}, {1, 1}, settings);
  check_size(size.width, size.height, "output");
  return size;
}

// The shape, and the name of the type.
py::tuple describe_item(const api::Settings& settings) {
  const auto [width, height] = item_size(settings);
  const auto channels =
      std::ranges::count_if(api::item_format(settings).channels, &Channel::present);
  return py::make_tuple(settings.layout == TensorLayout::nchw
                            ? py::make_tuple(channels, height, width)
                            : py::make_tuple(height, width, channels),
                        type_name(settings.type));
}

// Each with its id.
py::list list_tiles(const api::Settings& settings, const Image& image) {
  py::list all;
  for (const auto& [rect, id] : api::tiles_of(settings, image.frame.value(), item_size(settings))) {
    all.append(py::make_tuple(id, py::make_tuple(rect.x, rect.y, rect.width, rect.height)));
  }
  return all;
}

// Gives its warnings, and for each item the fields of zescale.Item from `source_width` on.
py::tuple fill_items(api::Settings settings, const Image& image,
                     const std::vector<std::array<int, 4>>& regions, const py::handle& target,
                     std::size_t first) {
  std::vector<Rect> rects;
  rects.reserve(regions.size());
  for (const auto& [x, y, width, height] : regions) rects.push_back({x, y, width, height});
  const api::Frame& input = image.frame.value();
  const api::Frame items = frames_in(target, api::item_format(settings), item_size(settings), first,
                                     std::max<std::size_t>(rects.size(), 1), settings);
  api::TensorReport report;
  unlocked([&] { report = api::make_tensor(sessions(), settings, input, rects, items); });
  py::list fields;
  for (const auto& [picture, a] : report.items) {
    fields.append(py::make_tuple(input.width, input.height, picture.x, picture.y, picture.width,
                                 picture.height, a.xx, a.xy, a.x0, a.yx, a.yy, a.y0));
  }
  return py::make_tuple(report.warnings, fields);
}

std::shared_ptr<Memory> allocate(int device, std::size_t size) {
  std::shared_ptr<void> bytes;
  unlocked([&] { bytes = api::allocate_on_card(device, size); });
  return std::make_shared<Memory>(std::move(bytes), size, device);
}

// With its warning.
std::pair<std::shared_ptr<Memory>, std::string> map_buffer(std::uintptr_t address) {
  MappedTensor mapped;
  unlocked([&] { mapped = map_gst_buffer(address); });
  return {mapped.memory, mapped.warning};
}

void share_context(const py::capsule& element, int device) {
  void* pointer = element.get_pointer();
  unlocked([&] { share_primary_context(pointer, device); });
}

void define(py::module_& module) {
  py::register_local_exception_translator(translate);
  sessions();
  module.attr("version") = ZESCALE_VERSION;
  py::class_<api::Settings>(module, "Settings")
      .def(py::init(&parse_settings))
      .def("is_default",
           [](const api::Settings& settings, const std::string& keyword) {
             const api::Setting& setting = setting_for(keyword, true);
             return setting.text(settings) == setting.text({});
           })
      .def_property_readonly("source", [](const api::Settings& settings) {
        return setting_for("source", true).text(settings);
      });
  py::class_<Image>(module, "Image")
      .def_readonly("device", &Image::device)
      .def_readonly("sample_bytes", &Image::sample_bytes)
      .def_property_readonly("usable", [](const Image& image) { return image.frame.has_value(); });
  py::class_<Memory, std::shared_ptr<Memory>>(module, "Memory", py::buffer_protocol())
      .def_property_readonly("device", &Memory::device)
      .def_property_readonly("size", &Memory::size)
      .def("lend", [](Memory& memory) { return reinterpret_cast<std::uintptr_t>(memory.lend()); })
      .def("to_capsule", to_capsule)
      .def_buffer([](const Memory& memory) {
        const auto size = static_cast<py::ssize_t>(memory.device() == host ? memory.size() : 0);
        return py::buffer_info(static_cast<std::uint8_t*>(memory.data()), size);
      });
  module.def("image_of_buffer", image_of_buffer);
  module.def("image_of_capsule", image_of_capsule);
  module.def("allocate", allocate);
  module.def("map_gst_buffer", map_buffer);
  module.def("share_cuda_context", share_context);
  module.def("resized_shape", resized_shape);
  module.def("resize", resize);
  module.def("describe_item", describe_item);
  module.def("list_tiles", list_tiles);
  module.def("fill_items", fill_items);
  module.def("close_sessions", [] { unlocked([] { sessions().clear(); }); });
}

}  // namespace
}  // namespace zescale::python

PYBIND11_MODULE(_native, module) { zescale::python::define(module); }
