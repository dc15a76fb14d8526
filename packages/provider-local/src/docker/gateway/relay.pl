# The core's relay (see its tunnels/frames.ts), for an image with nothing but Debian's perl-base.
use strict;
use Errno qw(EAGAIN ECONNREFUSED EINPROGRESS);
use Fcntl qw(F_SETFL O_NONBLOCK);
use Socket qw(:DEFAULT AF_INET6 IN6ADDR_LOOPBACK IPPROTO_TCP TCP_NODELAY pack_sockaddr_in6);

my ($WINDOW_BYTES, $ACK_BYTES, $LISTEN_PORT) = @ENV{qw(SANDPORT_WINDOW_BYTES SANDPORT_ACK_BYTES SANDPORT_LISTEN_PORT)};
my $READ_BYTES = 1024 * 1024;
my $F_SETPIPE_SZ = 1031;
my %connections;
my $last_client = 1000000000;
my ($input, $output, $listener) = ("", "");

sub tell_host {
    my ($kind, $id, $number) = @_;
    $output .= "$kind $id " . ($number || 0) . "\n";
}

sub unblock {
    my ($socket) = @_;
    fcntl $socket, F_SETFL, O_NONBLOCK;
    setsockopt $socket, IPPROTO_TCP, TCP_NODELAY, 1;
    return $socket;
}

sub add {
    my ($id, %fields) = @_;
    return $connections{$id} = { id => $id, queue => "", unacked => 0, credit => $WINDOW_BYTES, %fields };
}

sub finish {
    my ($connection, $last_word) = @_;
    delete $connections{ $connection->{id} };
    close $connection->{socket} if $connection->{socket};
    tell_host($last_word, $connection->{id}) if $last_word;
}

sub try_next_address {
    my ($connection) = @_;
    while (my $address = shift @{ $connection->{addresses} }) {
        socket(my $socket, sockaddr_family($address), SOCK_STREAM, 0) or next;
        $connection->{socket} = unblock($socket);
        return if connect($socket, $address) || $! == EINPROGRESS;
    }
    finish($connection, "refused");
}

sub send_queue {
    my ($connection) = @_;
    if (length $connection->{queue}) {
        my $sent = syswrite $connection->{socket}, $connection->{queue};
        # What the peer said before it hung up can still be read.
        @$connection{qw(queue broken)} = ("", 1) if !defined $sent && $! != EAGAIN;
        substr $connection->{queue}, 0, $sent || 0, "";
        $connection->{unacked} += $sent || 0;
    }
    if ($connection->{unacked} >= $ACK_BYTES) {
        tell_host("ack", $connection->{id}, $connection->{unacked});
        $connection->{unacked} = 0;
    }
    return if !$connection->{ending} || length $connection->{queue} || $connection->{broken};
    shutdown $connection->{socket}, 1;
    @$connection{qw(ending shut)} = (0, 1);
    tell_host("shut", $connection->{id});
}

sub receive {
    my ($connection) = @_;
    my $data;
    my $size = sysread $connection->{socket}, $data, $connection->{credit};
    return if !defined $size && $! == EAGAIN;
    if ($size) {
        $connection->{credit} -= $size;
        tell_host("data", $connection->{id}, $size);
        $output .= "$data\n";
        return;
    }
    $connection->{ended} = 1;
    $connection->{broken} = 1 if !defined $size;
    tell_host("end", $connection->{id}) if !$connection->{broken};
}

sub wants_to_read  { $_[0]{connected} && $_[0]{credit} && !$_[0]{ended} }
sub wants_to_write { !$_[0]{connected} || !$_[0]{broken} && (length $_[0]{queue} || $_[0]{ending}) }

sub proceed {
    my ($connection) = @_;
    if (!$connection->{connected}) {
        my $error = unpack "i", getsockopt $connection->{socket}, SOL_SOCKET, SO_ERROR;
        return try_next_address($connection) if $error == ECONNREFUSED;
        $connection->{connected} = 1;
    }
    send_queue($connection);
    receive($connection) if wants_to_read($connection);
    return if !$connection->{ended} || !$connection->{shut} && !$connection->{broken};
    finish($connection, $connection->{broken} && "reset");
}

sub obey {
    my ($kind, $id, $number, $data) = @_;
    if ($kind eq "open") {
        my @addresses = (pack_sockaddr_in($number, INADDR_LOOPBACK), pack_sockaddr_in6($number, IN6ADDR_LOOPBACK));
        return try_next_address(add($id, addresses => \@addresses));
    }
    my $connection = $connections{$id} or return;
    if    ($kind eq "data") { $connection->{queue} .= $data if !$connection->{broken} }
    elsif ($kind eq "end")  { $connection->{ending} = 1 }
    elsif ($kind eq "ack")  { $connection->{credit} += $number }
    elsif ($kind eq "reset") {
        # The peer must not take a cut stream for a whole one.
        setsockopt $connection->{socket}, SOL_SOCKET, SO_LINGER, pack("ii", 1, 0) if !$connection->{shut};
        finish($connection, "reset");
    }
}

sub obey_whole_frames {
    while (my $start = index($input, "\n") + 1) {
        my ($kind, $id, $number) = split " ", substr $input, 0, $start;
        my $end = $kind eq "data" ? $start + $number + 1 : $start;
        return if length $input < $end;
        obey($kind, $id, $number, $kind eq "data" && substr $input, $start, $number);
        substr $input, 0, $end, "";
    }
}

sub accept_clients {
    while (accept my $client, $listener) {
        add(++$last_client, socket => unblock($client), connected => 1);
        tell_host("open", $last_client);
    }
}

# The guest's name, so that `pkill perl` passes it by.
$0 = "SANDPORT";
$SIG{PIPE} = "IGNORE";
for my $pipe (\*STDIN, \*STDOUT) {
    binmode $pipe;
    fcntl $pipe, $F_SETPIPE_SZ, $READ_BYTES;
}
if ($LISTEN_PORT) {
    socket $listener, AF_INET, SOCK_STREAM, 0 or die "socket: $!";
    setsockopt $listener, SOL_SOCKET, SO_REUSEADDR, 1;
    bind $listener, pack_sockaddr_in($LISTEN_PORT, INADDR_LOOPBACK) or die "bind: $!";
    listen unblock($listener), SOMAXCONN or die "listen: $!";
}
tell_host("ready", 0);

while (1) {
    substr $output, 0, syswrite(STDOUT, $output) // exit, "" while length $output;
    my ($readable, $writable) = ("", "");
    vec($readable, fileno $_, 1) = 1 for \*STDIN, $listener || ();
    for my $connection (values %connections) {
        vec($readable, fileno $connection->{socket}, 1) = 1 if wants_to_read($connection);
        vec($writable, fileno $connection->{socket}, 1) = 1 if wants_to_write($connection);
    }
    select($readable, $writable, undef, undef) > 0 or next;
    my $ready = $readable | $writable;
    proceed($_) for grep { vec $ready, fileno $_->{socket}, 1 } values %connections;
    accept_clients() if $listener && vec $readable, fileno $listener, 1;
    next if !vec $readable, 0, 1;
    sysread STDIN, $input, $READ_BYTES, length $input or exit;
    obey_whole_frames();
}
