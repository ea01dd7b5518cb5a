// User objects: a destructor of the program's, run when no graph or launch needs the object any more.
#include "api/handles.h"
#include "entry_points.h"
#include "graphs/graph.h"

namespace heddle {
namespace {

// Graphs and launches hold an object by shared_ptr, and so does the program while its own count is not zero.
struct ProgramReferences {
  std::weak_ptr<UserObject> object;
  std::shared_ptr<UserObject> held;
  uint64_t count = 0;

  std::shared_ptr<UserObject> alive() const {
    auto found = object.lock();
    require(found != nullptr);
    return found;
  }
  void retain(unsigned more) {
    held = alive();
    count += more;
  }
  void release(unsigned fewer) {
    require(fewer <= count);
    if (!(count -= fewer)) held.reset();
  }
};

auto& user_objects() {
  return immortal<HandleTable<cudaUserObject_t, ProgramReferences, cudaErrorInvalidValue>>();
}

unsigned checked_count(unsigned count) {
  require(count && count <= INT_MAX);
  return count;
}

}  // namespace

struct UserObject {
  ~UserObject() {
    user_objects().remove(handle);
    destroy(data);
  }

  const cudaUserObject_t handle;
  const cudaHostFn_t destroy;
  void* const data;
};

void api::cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned count,
                               unsigned flags) {
  require(object && destroy && flags == cudaUserObjectNoDestructorSync);
  const auto references = std::make_shared<ProgramReferences>();
  references->count = checked_count(count);
  *object = user_objects().add(references);
  references->held.reset(new UserObject{*object, destroy, data});
  references->object = references->held;
}

void api::cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  Lock lock(graph_mutex());
  user_objects().find(object)->retain(checked_count(count));
}

void api::cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  Lock lock(graph_mutex());
  user_objects().find(object)->release(checked_count(count));
}

void api::cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                    unsigned flags) {
  require(checked_count(count) && flags <= cudaGraphUserObjectMove);
  Lock lock(graph_mutex());
  auto& held = find_graph(graph).user_objects;
  const auto references = user_objects().find(object);
  const auto alive = references->alive();
  if (flags) references->release(count);
  held[alive] += count;
}

void api::cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  Lock lock(graph_mutex());
  auto& held = find_graph(graph).user_objects;
  const auto entry = held.find(user_objects().find(object)->alive());
  require(entry != held.end() && checked_count(count) <= entry->second);
  if (!(entry->second -= count)) held.erase(entry);
}

}  // namespace heddle
