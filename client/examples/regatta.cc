// A game's server sails two boats up and down deploy/worlds/regatta.yaml. Each is one body, with
// one update and one load a frame. regatta_game.h is the rest of the game, and knows nothing of
// Leeward.
//
//   leeward-regatta [ADDRESS [SECONDS]]
#include <array>
#include <cstdio>
#include <cstdlib>

#include "leeward/leeward.hpp"
#include "regatta_game.h"

namespace {

void Check(LwStatus status) {
  if (status == LW_OK) return;
  std::fprintf(stderr, "leeward-regatta: %s\n", lw_last_error());
  std::exit(EXIT_FAILURE);
}

LwPoint ToPoint(const btVector3& v) { return {v.x(), v.y(), v.z()}; }
LwVector ToVector(const btVector3& v) { return {v.x(), v.y(), v.z()}; }
LwQuaternion ToQuaternion(const btQuaternion& q) { return {q.w(), q.x(), q.y(), q.z()}; }
btVector3 ToBullet(const LwVector& v) { return {v.x, v.y, v.z}; }

LwPart Foil(LwVector position, double area_m2, double span, float turn_rad) {
  LwPart foil = lw_default_part(LW_PART_FOIL);
  foil.position = position;
  foil.orientation = ToQuaternion(btQuaternion({0, 0, 1}, turn_rad));
  foil.area_m2 = area_m2;
  foil.span = span;
  foil.stall_deg = 20;
  return foil;
}

// Its bow is toward +x, and its origin is its centre of mass, which the keel's ballast keeps low.
std::array<LwPart, 4> PartsOf(const regatta::Boat& boat) {
  LwPart hull = lw_default_part(LW_PART_BOX);
  hull.position = {0, 0, 0.6f};
  hull.box_size = ToVector(regatta::kHullM);
  hull.drag = {0.15f, 0.7f, 1};
  const LwPart keel = Foil({0, 0, -0.6f}, 1.8, 1.8, 0);
  const LwPart rudder = Foil({-2.8f, 0, -0.4f}, 0.5, 1.1, boat.rudder_rad);
  const LwPart sail = Foil({0.1f, 0, 4.6f}, 20, 8, boat.sail_rad);
  return {hull, keel, rudder, sail};
}

void Publish(lw::Client& client, const regatta::Fleet& boats) {
  std::array<LwPart, 4> parts[regatta::kBoats];
  LwBody bodies[regatta::kBoats];
  LwPoint places[regatta::kBoats];
  for (int i = 0; i < regatta::kBoats; ++i) {
    const btRigidBody& rigid = boats[i].rigid;
    parts[i] = PartsOf(boats[i]);
    LwBody& body = bodies[i] = lw_default_body();
    body.name = boats[i].name;
    body.parts = parts[i].data();
    body.part_count = parts[i].size();
    body.mass_kg = regatta::kMassKg;
    body.position = places[i] = ToPoint(rigid.getCenterOfMassPosition());
    body.orientation = ToQuaternion(rigid.getOrientation());
    body.velocity = ToVector(rigid.getLinearVelocity());
    body.spin = ToVector(rigid.getAngularVelocity());
  }
  Check(client.SetBodies(bodies));
  LwInterest interest = lw_default_interest();
  interest.budget_kbps = 1000;
  Check(client.SetInterest(places, interest));
  while (const auto news = client.NextResult()) std::fprintf(stderr, "%s\n", news->message);
}

// Returns false while the client lacks the water there.
bool Sail(const lw::Client& client, regatta::Boat& boat) {
  const LwPoint masthead = ToPoint(boat.rigid.getCenterOfMassPosition() + btVector3(0, 0, 12));
  LwVector wind;
  Check(client.Velocity({&masthead, 1}, {&wind, 1}));
  boat.Steer(ToBullet(wind));
  LwBodyLoad load;
  Check(client.BodyLoad(boat.name, regatta::kStepS, load));
  boat.rigid.applyCentralForce(ToBullet(load.total.force_n));
  boat.rigid.applyTorque(ToBullet(load.total.torque_nm));
  return load.submerged_m3 > 0 || (load.flags & LW_SAMPLE_PARTIAL) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  LwClientOptions options = lw_client_default_options();
  if (argc > 1) options.address = argv[1];
  options.owner = "committee";
  lw::Client client;
  Check(client.Open(options));
  Check(client.Wait(30));

  regatta::Game game;
  for (const double seconds = argc > 2 ? std::strtod(argv[2], nullptr) : 120;
       game.seconds() < seconds;) {
    Publish(client, game.boats());
    bool ready = true;
    for (regatta::Boat& boat : game.boats()) ready &= Sail(client, boat);
    game.Frame(ready);
  }
  return EXIT_SUCCESS;
}
