"""chat_server.

usage: python3 -m tests.examples.chat_server PROGRAM
"""

import unittest

from tests.examples.example import ServerTest, reset

LONGEST_LINE = 400


class Guest:
    def __init__(self, connection):
        self.connection = connection
        self.lines = connection.makefile("rb")
        self.name = self.hear().removesuffix(" joined")

    def say(self, text):
        self.connection.sendall(f"{text}\n".encode())

    def hear(self):
        return self.lines.readline().decode().removesuffix("\n")


class ChatServer(ServerTest):
    def join(self, count):
        guests: list[Guest] = []
        for _ in range(count):
            newcomer = Guest(self.connect())
            self.addCleanup(newcomer.lines.close)
            self.check_all_hear(guests, f"{newcomer.name} joined")
            guests.append(newcomer)
        return guests

    def check_all_hear(self, guests, line):
        for guest in guests:
            self.assertEqual(guest.hear(), line)

    def test_everyone_hears_every_line_in_order(self):
        guests = self.join(3)
        guests[1].say("\r\n".join(map(str, range(100))))
        for number in range(100):
            self.check_all_hear(guests, f"guest 2: {number}")

    def test_a_close_or_a_reset_is_announced(self):
        stayer, polite, rude = self.join(3)
        polite.lines.close()
        polite.connection.close()
        self.assertEqual(stayer.hear(), "guest 2 left")
        rude.lines.close()
        reset(rude.connection)
        self.assertEqual(stayer.hear(), "guest 3 left")

    def test_too_long_a_line_drops_its_speaker(self):
        stayer, speaker = self.join(2)
        speaker.say("x" * LONGEST_LINE)
        self.assertEqual(stayer.hear(), "guest 2: " + "x" * LONGEST_LINE)
        speaker.say("x" * (LONGEST_LINE + 1))
        self.assertEqual(stayer.hear(), "guest 2 was dropped for too long a line")

    def test_a_guest_who_stops_reading_is_dropped_while_the_others_miss_nothing(self):
        speaker, hearer, deaf = self.join(3)
        for said in range(100_000):
            text = str(said).ljust(LONGEST_LINE, ".")
            speaker.say(text)
            heard = speaker.hear()
            self.assertEqual(hearer.hear(), heard)
            if heard != f"guest 1: {text}":
                break
        self.assertEqual(heard, "guest 3 was dropped for being slow")
        self.check_all_hear([speaker, hearer], f"guest 1: {text}")
        self.assertLess(deaf.lines.read().count(b"\n"), said)
        hearer.say("still here")
        self.check_all_hear([speaker, hearer], "guest 2: still here")


if __name__ == "__main__":
    unittest.main()
