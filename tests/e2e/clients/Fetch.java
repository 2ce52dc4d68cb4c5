import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;

/** Takes TILE_URL FILE EDITS_URL BODY. It saves the tile, and prints the reply to the edit. */
class Fetch {
    public static void main(String[] words) throws Exception {
        // By default this client offers an upgrade to HTTP/2.
        var client = HttpClient.newHttpClient();
        var tile = HttpRequest.newBuilder(URI.create(words[0]));
        client.send(tile.build(), HttpResponse.BodyHandlers.ofFile(Path.of(words[1])));
        // A body from a stream is sent in chunks.
        var body = HttpRequest.BodyPublishers.ofInputStream(
                () -> new ByteArrayInputStream(words[3].getBytes()));
        var edit = HttpRequest.newBuilder(URI.create(words[2])).expectContinue(true).POST(body);
        System.out.print(client.send(edit.build(), HttpResponse.BodyHandlers.ofString()).body());
    }
}
