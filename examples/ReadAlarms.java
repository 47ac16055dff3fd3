// Prints linewatch's alarms, using nothing but Kafka's own Java client:
//
//   java -cp 'kafka/libs/*' examples/ReadAlarms.java 127.0.0.1:9092 linewatch.alarms my-plant

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

public class ReadAlarms {
  public static void main(String[] arguments) {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", arguments[0],
        "group.id", arguments[2],
        "auto.offset.reset", "earliest",
        "enable.auto.commit", false);
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      consumer.subscribe(List.of(arguments[1]));
      while (true) {
        var alarms = consumer.poll(Duration.ofSeconds(1));
        // Act here. An alarm can come twice, with the same id.
        alarms.forEach(alarm -> System.out.println(alarm.value()));
        // Commit only after acting, so that a crash repeats an alarm and never skips one.
        if (!alarms.isEmpty()) consumer.commitSync();
      }
    }
  }
}
