# A purged page is served stale while one request fetches it again, in the background.
vcl 4.1;
import xkey;

backend default { .host = "127.0.0.1"; .port = "BACKEND_PORT"; }

sub vcl_recv {
    if (req.method == "PURGE") {
        return (synth(200, xkey.softpurge(req.http.xkey)));
    }
    if (req.method != "GET" || req.http.Cookie || req.http.X-Stoker) {
        return (pass);
    }
}

sub vcl_backend_fetch {
    # Asks the plugin for the page's tags.
    if (!bereq.uncacheable) {
        set bereq.http.X-Stoker = "1";
    }
}

sub vcl_backend_response {
    set beresp.ttl = 1d;
    set beresp.grace = 1d;
    unset beresp.http.Surrogate-Key;
}

sub vcl_deliver {
    unset resp.http.xkey;
}
