// Both ends of the events benchmark, since a script would be slower than what it measures.
//   pipeline echo ENDPOINT                       returns every message to its sender
//   pipeline send ENDPOINT COUNT TAG SPAN TEXT   sends COUNT events for TAG/1 to TAG/SPAN, and prints the
//                                                seconds until all are answered. Each reply must hold TEXT
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>
#include <zmq.hpp>

namespace {

constexpr long in_flight = 2000;
constexpr int patience_ms = 60'000;

zmq::socket_t open_socket(zmq::context_t& context, zmq::socket_type type) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::sndhwm, 0);
  socket.set(zmq::sockopt::rcvhwm, 0);
  socket.set(zmq::sockopt::linger, 0);
  return socket;
}

void echo(zmq::socket_t socket, const std::string& endpoint) {
  socket.bind(endpoint);
  for (zmq::message_t frame; socket.recv(frame);)
    socket.send(frame, frame.more() ? zmq::send_flags::sndmore : zmq::send_flags::none);
}

double send_events(zmq::socket_t socket, const std::vector<std::string>& arguments) {
  const long count = std::stol(arguments.at(3));
  const std::string head = R"({"op":"notify","tags":[")" + arguments.at(4) + "/";
  const long span = std::stol(arguments.at(5));
  socket.set(zmq::sockopt::rcvtimeo, patience_ms);
  socket.connect(arguments.at(2));

  const auto start = std::chrono::steady_clock::now();
  zmq::message_t reply;
  for (long sent = 0, answered = 0; answered < count; ++answered) {
    for (; sent < count && sent - answered < in_flight; ++sent)
      socket.send(zmq::buffer(head + std::to_string(sent % span + 1) + "\"]}"), zmq::send_flags::none);
    if (!socket.recv(reply)) throw std::runtime_error("no reply");
    if (reply.to_string_view().find(arguments.at(6)) == std::string_view::npos)
      throw std::runtime_error("unexpected reply: " + reply.to_string());
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  zmq::context_t context;
  if (arguments.at(1) == "echo")
    echo(open_socket(context, zmq::socket_type::router), arguments.at(2));
  else
    std::cout << send_events(open_socket(context, zmq::socket_type::dealer), arguments) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
