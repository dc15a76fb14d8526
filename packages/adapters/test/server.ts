/** A command that answers "from inside" on the sandbox's loopback port 8123. Perl is there wherever git is. */
export const SERVER = String.raw`perl -MIO::Socket::INET -e '
  $| = 1;
  $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8123", Listen => 5) or die $!;
  print "listening\n";
  while ($client = $server->accept) {
    while (<$client>) { last if /^\r$/ }
    print $client "HTTP/1.0 200 OK\r\nContent-Length: 11\r\n\r\nfrom inside";
    close $client;
  }'`;
