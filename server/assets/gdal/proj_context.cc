// A coordinate system may name any file as its grid of shifts, and PROJ opens that itself. It can
// be kept from that only context by context, and GDAL shows none of its own. So this module defines
// the function that makes them, and GDAL, which is loaded after it, calls this one.
#include <dlfcn.h>
#include <proj.h>

extern "C" [[gnu::visibility("default")]] PJ_CONTEXT* proj_context_create() {
  PJ_CONTEXT* const context =
      reinterpret_cast<decltype(&proj_context_create)>(dlsym(RTLD_NEXT, "proj_context_create"))();
  proj_log_func(context, nullptr, [](auto...) {});
  proj_context_get_database_path(context);  // That opens it.
  const auto refuse = [](auto...) { return 0; };
  const PROJ_FILE_API none{.version = 1,
                           .open_cbk = [](auto...) -> PROJ_FILE_HANDLE* { return nullptr; },
                           .read_cbk = [](auto...) -> size_t { return 0; },
                           .write_cbk = [](auto...) -> size_t { return 0; },
                           .seek_cbk = refuse,
                           .tell_cbk = [](auto...) { return 0ULL; },
                           .close_cbk = [](auto...) {},
                           .exists_cbk = refuse,
                           .mkdir_cbk = refuse,
                           .unlink_cbk = refuse,
                           .rename_cbk = refuse};
  proj_context_set_fileapi(context, &none, nullptr);
  proj_context_set_enable_network(context, 0);
  return context;
}
