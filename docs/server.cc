// SPDX-License-Identifier: MIT
// A lock convoy to try the README's recipe on: g++ -O2 -g -pthread docs/server.cc -o server
// The workers sleep in two places. One sleep is harmless, and the other holds everyone up.
#include <chrono>
#include <map>
#include <mutex>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

static void compute(std::chrono::microseconds duration)
{
	auto end = std::chrono::steady_clock::now() + duration;

	while (std::chrono::steady_clock::now() < end)
		continue;
}

class Table {
public:
	void update(const std::string &key)
	{
		std::lock_guard<std::mutex> guard(mutex);

		rows[key]++;
		if (++updates % 4 == 0)
			flush_log();
	}

private:
	void flush_log() { std::this_thread::sleep_for(5ms); }

	std::mutex mutex;
	std::map<std::string, int> rows;
	int updates = 0;
};

static void await_request() { std::this_thread::sleep_for(1ms); }

static void serve_request(Table &table, const std::string &key)
{
	compute(700us);
	table.update(key);
}

static void worker(Table &table, const std::string &name)
{
	pthread_setname_np(pthread_self(), name.c_str());
	for (int i = 0; i < 12; i++) {
		await_request();
		serve_request(table, name);
	}
}

int main()
{
	Table table;
	std::vector<std::thread> threads;

	for (int i = 0; i < 3; i++)
		threads.emplace_back(worker, std::ref(table), "worker-" + std::to_string(i));
	for (auto &thread : threads)
		thread.join();
}
