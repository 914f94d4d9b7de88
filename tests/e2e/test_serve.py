import socket
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, Case, Server, Subscriber


class Serve(Case):
    def connect(self, server):
        host, port = server.address.split(":")
        return self.enterContext(socket.create_connection((host, int(port)), timeout=PATIENCE))

    def test_a_clean_stop_takes_a_checkpoint(self):
        server = self.serve()
        server.sql("CREATE STREAM s (v INT); INSERT INTO s VALUES (7); CREATE MATERIALIZED VIEW v AS SELECT SUM(v) AS n FROM s")
        server.stop()
        self.assertEqual([path.name for path in (self.folder / "weir-data/state").iterdir()], ["checkpoint-1"])
        self.assertEqual(Subscriber(self.serve(), "v").rows(1), [{"n": 7}])

    def test_an_init_script_replaces_a_view_whose_meaning_has_changed(self):
        for column, kind, value in (("e", "CHAR", "a  "), ("e", "CHAR VARYING", "a"), ("E", "CHAR VARYING", "b")):
            (self.folder / "init.sql").write_text(
                "CREATE TABLE t (e STRING, E STRING); INSERT INTO t VALUES ('a', 'b');"
                f"CREATE OR REPLACE VIEW v AS SELECT CAST({column} AS {kind}(3)) AS x FROM t")
            server = self.serve("--init", "init.sql")
            self.assertEqual(server.sql("SELECT * FROM v"), [{"x": value}])
            server.stop()

    def test_an_init_script_is_safe_to_repeat(self):
        script = self.folder / "init.sql"
        start = ("CREATE STREAM s (v INT); INSERT INTO s VALUES (7); ALTER STREAM s ADD w INT;"
                 "ALTER STREAM s SET ('retention' = '2 h'); ALTER STREAM s SET ('retention' = '1 h');"
                 "CREATE VIEW one AS SELECT 0; CREATE OR REPLACE VIEW one AS SELECT 1;"
                 "CREATE MATERIALIZED VIEW v AS SELECT SUM(v) AS n FROM s")
        for text, n in ((start, 7), ("-- again\n" + start.lower().replace(" ", "  ").replace("  h", " h"), 7),
                        (start.replace("CREATE MAT", "CREATE OR REPLACE MAT").replace("SUM", "COUNT"), 1)):
            script.write_text(text)
            server = self.serve("--init", "init.sql")
            self.assertEqual(server.sql("SELECT * FROM v"), [{"n": n}])
            self.assertEqual(server.sql("SHOW CREATE s")[0]["sql"].count("ALTER"), 3)
            server.stop()
        script.write_text(start)
        refused = self.weir("serve", "--listen", "127.0.0.1:0", "--init", "init.sql")
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertRegex(refused.stderr, r"(?s)init.sql.*already exists.*OR REPLACE")

    def test_an_init_script_copies_and_updates_once(self):
        (self.folder / "init.sql").write_text("""CREATE TABLE t (PRIMARY KEY (k)) AS SELECT 1 AS k, 10 AS v;
          UPDATE t SET v = v + 1; INSERT INTO t SELECT MAX(k) + 1, 0 FROM t; DELETE FROM t WHERE k > 2""")
        for k in (3, 4):
            server = self.serve("--init", "init.sql")
            server.sql(f"INSERT INTO t VALUES ({k}, 0)")
            self.assertEqual(server.sql("SELECT COUNT(*) AS n, SUM(v) AS v FROM t"), [{"n": k, "v": 11}])
            server.stop()

    def test_updates_at_the_same_time_lose_nothing(self):
        server = self.serve()
        server.sql("CREATE TABLE t (k INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 0)")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(server.sql, ["UPDATE t SET v = v + 1"] * 200))
        self.assertEqual(server.sql("SELECT v FROM t"), [{"v": 200}])

    def test_a_restored_server_writes_beside_itself(self):
        server = self.serve()
        server.sql("CREATE STREAM s (v INT); INSERT INTO s VALUES (7);"
                   "CREATE SINK copy FROM s WITH ('connector' = 'sqlite', 'path' = 'out.db'); CREATE SAVEPOINT 'saved'")
        (self.folder / "elsewhere").mkdir()
        other = Server(self.folder / "elsewhere", "--restore", "../saved", "--threads", "3")
        self.addCleanup(other.stop)
        other.sql("INSERT INTO s VALUES (8)")
        for each, path, rows in ((server, "out.db", [7]), (other, "elsewhere/out.db", [7, 8])):
            each.wait_for_sinks()
            self.assertEqual([row["v"] for row in self.sqlite(path, "SELECT v FROM copy")], rows)

    def test_a_body_that_is_cut_off_stores_nothing(self):
        server = self.serve()
        server.sql("CREATE STREAM s (v INT)")
        peer = self.connect(server)
        peer.sendall(b"POST /v1/streams/s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n1\n2\n")
        peer.shutdown(socket.SHUT_WR)
        self.assertIn(b" 400 ", peer.recv(1000))
        self.assertEqual(server.sql("SELECT * FROM s"), [])

    def test_the_head_is_answered_before_the_body_is_sent(self):
        server = self.serve()
        for length, status in ((10, b" 100 "), (2**28 + 1, b" 413 ")):
            peer = self.connect(server)
            peer.sendall(b"POST /v1/streams/s HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                         b"Content-Length: %d\r\n\r\n" % length)
            self.assertIn(status, peer.recv(1000))

    def test_what_is_not_http_gets_an_error_and_stops_nothing(self):
        server = self.serve()
        peer = self.connect(server)
        peer.sendall(b"\x16\x03\x01 hello\r\n\r\n")
        self.assertIn(b" 400 ", peer.recv(1000))
        self.assertEqual(server.sql("SELECT 1 AS one"), [{"one": 1}])

    def test_a_folder_or_port_in_use_is_refused(self):
        server = self.serve()
        for flags, words in ((["--listen", "127.0.0.1:0"], "another Weir server"),
                             (["--listen", server.address, "--data", "other"], "cannot listen")):
            second = self.weir("serve", *flags)
            self.assertEqual(second.returncode, 1)
            self.assertIn(words, second.stderr)


if __name__ == "__main__":
    unittest.main()
